import { SnowflakeError } from '../format/error.js';
import { iso } from '../format/instant.js';
import type { Layout } from '../format/layout.js';
import { processEnvironment } from '../options/environment.js';
import { readNamespace } from '../options/settings.js';
import { type LeaseHolder, readHolders } from '../worker-id/lease/holders.js';
import { LeaseUrl } from '../worker-id/lease/url/lease-url.js';
import { openForReading } from '../worker-id/lease/url/open.js';
import { type Output, printable } from './output.js';

/** The holders in the store at `SNOWFLAKE_LEASE_URL`, or undefined if that is not set. */
export async function fetchHolders(layout: Layout): Promise<LeaseHolder[] | undefined> {
  const given = processEnvironment('SNOWFLAKE_LEASE_URL');
  if (!given) return undefined;
  const url = new LeaseUrl(given);
  const space = { namespace: namespace(), layout };
  const connection = openForReading(url);
  try {
    return await readHolders(connection.store, space);
  } catch (error) {
    if (error instanceof SnowflakeError) throw error;
    throw new SnowflakeError(
      'LEASE_UNREACHABLE',
      `Could not read the leases in ${url.kind}: ${(error as Error).message}. ` +
        'Check SNOWFLAKE_LEASE_URL, and that the server is up.',
    );
  } finally {
    await connection.close();
  }
}

function namespace(): string {
  return readNamespace(processEnvironment('SNOWFLAKE_NAMESPACE'));
}

export async function leases(layout: Layout, json = false): Promise<Output> {
  const holders = await fetchHolders(layout);
  if (!holders) {
    return {
      fault: "SNOWFLAKE_LEASE_URL is not set. Set it to the URL of your app's lease store.",
    };
  }
  if (holders.length === 0) {
    return { warning: `The store has no leases in the namespace '${namespace()}'.` };
  }
  const rows = holders.map(toRow);
  const lines = json ? rows.map((row) => JSON.stringify(row)) : tableOf(rows, layout);
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** What `--json` prints. */
interface Row {
  datacenterId: number;
  workerId: number;
  current: boolean;
  since: string | null;
  until: string;
  label: string | null;
}

function toRow({ datacenterId, workerId, current, sinceMs, untilMs, label }: LeaseHolder): Row {
  const since = sinceMs === undefined ? null : iso(sinceMs);
  return { datacenterId, workerId, current, since, until: iso(untilMs), label: label ?? null };
}

function tableOf(rows: Row[], layout: Layout): string[] {
  const table = [
    ['DATACENTER', 'WORKER', 'STATE', 'SINCE', 'UNTIL', 'HOLDER'],
    ...rows.map((row) => [
      String(row.datacenterId),
      String(row.workerId),
      row.current ? 'current' : 'past',
      row.since ?? '-',
      row.until,
      row.label ?? '-',
    ]),
  ].map((cells) => (layout.datacenterBits > 0 ? cells : cells.slice(1)));
  const widths = table[0].map((_, at) =>
    table.reduce((widest, cells) => Math.max(widest, cells[at].length), 0),
  );
  return table.map((cells) =>
    cells
      .map((cell, at) => cell.padEnd(widths[at]))
      .join('  ')
      .trimEnd(),
  );
}
