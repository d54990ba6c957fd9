import { MAX_DATE_MS, readInstant } from '../format/instant.js';
import { Layout } from '../format/layout.js';
import { type LayoutName, type LayoutOptions, PRESETS } from '../format/presets.js';
import { OptionBag, readChoice, refuse, type Setting } from './setting.js';

/** The names of the built-in layouts. */
export const LAYOUT_NAMES: readonly LayoutName[] = Object.keys(PRESETS) as LayoutName[];

const DAY_MS = 86_400_000;

/** Builds the layout that a user's `layout` and `epoch` settings describe. */
export function readLayout(layout: Setting | undefined, epoch: Setting | undefined): Layout {
  const epochMs = epoch && readInstant(epoch.value, (fix) => refuse(epoch, fix));
  if (layout === undefined || typeof layout.value !== 'object') {
    const name = layout ? readChoice(layout, LAYOUT_NAMES) : 'classic';
    return new Layout(name, PRESETS[name], epochMs ?? PRESETS[name].epoch);
  }

  const custom = new Layout('custom', readFields(layout), epochMs ?? PRESETS.classic.epoch);
  if (custom.bits > 64) refuse(layout, `Its fields take ${custom.bits} bits. Use 64 at most.`);
  if (custom.datacenterBits + custom.workerBits > 32) {
    refuse(layout, 'Use 32 bits at most for datacenterBits and workerBits together.');
  }
  if (custom.startOf(2 ** custom.timestampBits) > MAX_DATE_MS) {
    refuse(layout, 'Its timestamps run past what a Date can hold. Use fewer timestampBits.');
  }
  return custom;
}

function readFields(layout: Setting): LayoutOptions {
  const fields = new OptionBag(
    layout.value,
    [
      'timestampBits',
      'datacenterBits',
      'workerBits',
      'sequenceBits',
      'shardBits',
      'timeUnitMs',
      'order',
    ],
    'layout.',
  );
  const timestampBits = fields.integer('timestampBits', 1, 52);
  const datacenterBits = fields.integer('datacenterBits', 0, 32, 0);
  const workerBits = fields.integer('workerBits', 0, 32);
  const sequenceBits = fields.integer('sequenceBits', 1, 32);
  const shardBits = fields.integer('shardBits', 0, 30, 0);
  // Layout.pack adds these fields up in one double.
  if (datacenterBits + workerBits + sequenceBits + shardBits > 52) {
    refuse(layout, 'Use 52 bits at most for the fields below the timestamp.');
  }
  return {
    timestampBits,
    datacenterBits,
    workerBits,
    sequenceBits,
    shardBits,
    timeUnitMs: fields.integer('timeUnitMs', 1, DAY_MS, 1),
    order: fields.choice('order', ['worker-sequence', 'sequence-worker'], 'worker-sequence'),
  };
}
