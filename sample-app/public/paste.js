/** The text without what source code, chat and spreadsheets put around an ID. */
export function cleanPaste(text) {
  return text
    .replace(/\p{Cf}/gu, '')
    .replace(/^[\s="'`“‘[]+|[\s"'`”’\],;.]+$/g, '')
    .replace(/^(\d+)[nL]$/, '$1');
}

/** Why the codec refuses the text. */
export function faultOf(text, codec) {
  if (/^\d+$/.test(text)) {
    return codec.isValid(BigInt(text))
      ? 'An ID has no leading zero.'
      : 'This number is too large for an ID of this layout.';
  }
  if (/^\d([.,]\d+)?e\+?\d+$/i.test(text)) {
    return 'A spreadsheet has rounded this ID. Export the column as text.';
  }
  if (/^\d{1,3}([,.'\s]\d{3})+$|^\d+[.,]0+$/.test(text)) {
    return 'This ID is formatted as a number, so it may be rounded. Export the column as text.';
  }
  const { 0: stray, index } = /\D/u.exec(text);
  const name = /\s/.test(stray) ? 'a space' : `“${stray}”`;
  return `Character ${index + 1} is ${name}. Give one ID, in plain digits from 0 to 9.`;
}

export function warningOf(id) {
  return /^\d{15}0{3,}$/.test(id)
    ? 'This ID ends in zeros. If it came from a spreadsheet, it has been rounded to 15 digits.'
    : '';
}
