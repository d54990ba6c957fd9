/** Text for standard output, or a message for standard error. A fault also sets the exit code. */
export type Output = string | { readonly fault: string } | { readonly warning: string };

/** Writes control and invisible characters as JSON escapes, so that a terminal only shows them. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  );
}
