import { iso } from '../format/instant.js';
import type { Layout, SnowflakeParts } from '../format/layout.js';
import { timeSqlOf } from './sql.js';

/** One bit field of an ID. */
interface LayoutField {
  name: keyof SnowflakeParts;
  bits: number;
}

/** The fields that a layout has, from high bits to low. */
function fieldsOf(layout: Layout): LayoutField[] {
  const node = { datacenterId: layout.datacenterBits, workerId: layout.workerBits };
  const sequence = { sequence: layout.sequenceBits };
  const middle =
    layout.order === 'worker-sequence' ? { ...node, ...sequence } : { ...sequence, ...node };
  return Object.entries({ timestamp: layout.timestampBits, ...middle, shard: layout.shardBits })
    .map(([name, bits]) => ({ name, bits }) as LayoutField)
    .filter(({ bits }) => bits > 0);
}

/** A row of `bits` cut into fields, with a line from each field down to its label. */
function draw(
  fields: LayoutField[],
  bits: string,
  describe: (field: LayoutField) => string,
): string {
  const cells: string[] = [];
  const labels: string[] = [];
  let lines = '';
  for (const field of fields) {
    cells.push(bits.slice(0, field.bits));
    bits = bits.slice(field.bits);
    labels.unshift(`${lines}└ ${field.name.replace(/Id$/, '')} ${describe(field)}\n`);
    lines += '│'.padEnd(field.bits + 1);
  }
  return `${cells.join(' ')}\n${labels.join('')}`;
}

export function describeId(layout: Layout, id: string, parts: SnowflakeParts): string {
  const bits = BigInt(id).toString(2).padStart(layout.bits, '0');
  const diagram = draw(fieldsOf(layout), bits, ({ name }) =>
    name === 'timestamp' ? `${iso(parts[name])} (${parts[name]})` : String(parts[name]),
  );
  return `${id} (${layout.name})\n${diagram}`;
}

export function describeLayout(layout: Layout): string {
  const fields = fieldsOf(layout);
  // The sequence has the s, so the shard gets the k of its key.
  const letters = fields.map(({ name, bits }) => (name === 'shard' ? 'k' : name[0]).repeat(bits));
  const count = (value: number): string => value.toLocaleString('en-US');
  const datacenters = ` in each of ${count(layout.datacenters)} datacenters`;
  const facts = {
    Epoch: `${iso(layout.epoch)} (${layout.epoch})`,
    'Last date': iso(layout.lastMs),
    Tick: `${count(layout.timeUnitMs)} ms`,
    Workers: count(layout.workers) + (layout.datacenterBits > 0 ? datacenters : ''),
    ...(layout.shardBits > 0 && { Shards: `up to ${count(layout.shards)}` }),
    'IDs per second': `${count((layout.idsPerTick * 1000) / layout.timeUnitMs)} for each worker`,
    'Fits a JavaScript number': layout.bits <= 53 ? 'yes' : 'no: keep IDs as strings or bigints',
  };
  return [
    `${layout.name}, ${layout.bits} bits`,
    draw(fields, letters.join(''), ({ bits }) => `(${bits} ${bits === 1 ? 'bit' : 'bits'})`),
    ...Object.entries(facts).map(([name, value]) => name.padEnd(26) + value),
    '',
    'The time of a BIGINT column named id, in UTC:',
    ...Object.entries(timeSqlOf(layout)).map(([name, sql]) => name.padEnd(12) + sql),
    '',
  ].join('\n');
}
