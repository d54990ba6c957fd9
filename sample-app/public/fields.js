const DISCORD_NAMES = {
  datacenterId: 'internal worker ID',
  workerId: 'internal process ID',
  sequence: 'increment',
};

const iso = (ms) => new Date(ms).toISOString();
const count = (number) => number.toLocaleString('en-US');
const widthOf = (fields) => fields.reduce((sum, { bits }) => sum + bits, 0);

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

/** Learns the fields, from high bits to low, by asking the codec what each single bit changes. */
export function describeLayout(codec) {
  const zero = codec.parse(0);
  const fields = [];
  for (let bit = 1n; codec.isValid(bit); bit <<= 1n) {
    const parts = codec.parse(bit);
    const name = Object.keys(parts).find((key) => parts[key] !== zero[key]);
    if (fields[0]?.name !== name) fields.unshift({ name, bits: 0, step: parts[name] - zero[name] });
    fields[0].bits++;
  }
  return { epoch: zero.timestamp, timeUnitMs: fields[0].step, fields };
}

export function summaryOf({ epoch, timeUnitMs, fields }) {
  const idsPerTick = 2 ** fields.find(({ name }) => name === 'sequence').bits;
  return (
    `${widthOf(fields)} bits · ticks of ${count(timeUnitMs)} ms since ${iso(epoch).slice(0, 10)} · ` +
    `up to ${count((idsPerTick * 1000) / timeUnitMs)} IDs a second from each worker`
  );
}

/** For each field of an ID, a group of bits and a card with its value. */
export function drawFields(layout, id, parts) {
  const digits = [...BigInt(id).toString(2).padStart(widthOf(layout.fields), '0')];
  return {
    bits: layout.fields.map((field) => bitGroup(field, digits.splice(0, field.bits))),
    cards: layout.fields.map((field) => card(field, parts[field.name], layout.name)),
  };
}

const labelOf = ({ name }) => name.replace(/Id$/, '');

function bitGroup(field, digits) {
  const cells = digits.map((digit) => element('span', digit === '1' ? 'on' : '', digit));
  const group = element('div', labelOf(field), ...cells);
  group.style.setProperty('--bits', field.bits);
  return group;
}

function card(field, value, layoutName) {
  const { name, bits } = field;
  const [main, ...notes] =
    name === 'timestamp'
      ? [iso(value), `${value} in Unix milliseconds`]
      : [value, `of 0 to ${count(2 ** bits - 1)}`];
  if (layoutName === 'discord' && DISCORD_NAMES[name]) {
    notes.push(`Discord: ${DISCORD_NAMES[name]}`);
  }
  return element(
    'div',
    labelOf(field),
    element('dt', '', labelOf(field), element('small', '', `${bits} bits`)),
    element('dd', 'value', main),
    ...notes.map((note) => element('dd', '', note)),
  );
}
