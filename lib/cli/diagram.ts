import { iso } from '../format/instant.js';
import type { Layout, SnowflakeParts } from '../format/layout.js';

interface Field {
  readonly name: string;
  readonly part: keyof SnowflakeParts;
  readonly bits: number;
}

/** The fields that a layout has, from high bits to low. */
function fieldsOf(layout: Layout): Field[] {
  const time: Field = { name: 'timestamp', part: 'timestamp', bits: layout.timestampBits };
  const sequence: Field = { name: 'sequence', part: 'sequence', bits: layout.sequenceBits };
  const node: Field[] = [
    { name: 'datacenter', part: 'datacenterId', bits: layout.datacenterBits },
    { name: 'worker', part: 'workerId', bits: layout.workerBits },
  ];
  const low = layout.order === 'worker-sequence' ? [...node, sequence] : [sequence, ...node];
  return [time, ...low].filter(({ bits }) => bits > 0);
}

/** A row of `bits` cut into fields, with a line from each field down to its label. */
function draw(fields: Field[], bits: string, describe: (field: Field) => string): string {
  const cells: string[] = [];
  const labels: string[] = [];
  let lines = '';
  for (const field of fields) {
    cells.push(bits.slice(0, field.bits));
    bits = bits.slice(field.bits);
    labels.unshift(`${lines}└ ${field.name} ${describe(field)}\n`);
    lines += '│'.padEnd(field.bits + 1);
  }
  return `${cells.join(' ')}\n${labels.join('')}`;
}

export function describeId(layout: Layout, id: string, parts: SnowflakeParts): string {
  const bits = BigInt(id).toString(2).padStart(layout.bits, '0');
  const diagram = draw(fieldsOf(layout), bits, ({ part }) =>
    part === 'timestamp' ? `${iso(parts[part])} (${parts[part]})` : String(parts[part]),
  );
  return `${id} (${layout.name})\n${diagram}\n`;
}

export function describeLayout(layout: Layout): string {
  const fields = fieldsOf(layout);
  const letters = fields.map(({ name, bits }) => name[0].repeat(bits)).join('');
  const count = (value: number): string => value.toLocaleString('en-US');
  const datacenters = ` in each of ${count(layout.datacenters)} datacenters`;
  const facts = {
    Epoch: `${iso(layout.epoch)} (${layout.epoch})`,
    'Last date': iso(layout.lastMs),
    Tick: `${count(layout.timeUnitMs)} ms`,
    Workers: count(layout.workers) + (layout.datacenterBits > 0 ? datacenters : ''),
    'IDs per second': `${count((layout.idsPerTick * 1000) / layout.timeUnitMs)} for each worker`,
    'Fits a JavaScript number': layout.bits <= 53 ? 'yes' : 'no: keep IDs as strings or bigints',
  };
  return [
    `${layout.name}, ${layout.bits} bits`,
    draw(fields, letters, ({ bits }) => `(${bits} ${bits === 1 ? 'bit' : 'bits'})`),
    ...Object.entries(facts).map(([name, value]) => name.padEnd(26) + value),
    '',
  ].join('\n');
}
