import { LAYOUT_NAMES } from '../options/read-layout.js';

export const HELP = `Usage: snowflake-id <command> [options]

Commands:
  generate                   Print new IDs, one on each line
  inspect [<id or file>...]  Draw the fields of each ID in the arguments,
                             the files or standard input
  range <from> <to>          Print the lowest and highest ID between two times
  layout                     Describe the layout, with the SQL for an ID's time
  leases                     List who holds each worker ID at SNOWFLAKE_LEASE_URL

Options:
  -n, --count <n>    generate: how many IDs (default 1)
  --shard-key <key>  generate: put the IDs on this key's shard
  --json             inspect, range, leases: print one JSON object on each line
  --layout <layout>  A preset (default classic), or a custom layout as JSON
  --epoch <time>     When timestamps count from (default: the layout's)
  -h, --help         Print this text

Presets:
  ${LAYOUT_NAMES.join(' ')}

A time is an ISO date (midnight UTC), an ISO time with a zone, or Unix ms.

Environment, as in an app: SNOWFLAKE_LAYOUT, SNOWFLAKE_EPOCH, SNOWFLAKE_NAMESPACE,
SNOWFLAKE_WORKER_ID, SNOWFLAKE_DATACENTER_ID, SNOWFLAKE_LEASE_URL

Examples:
  snowflake-id generate --count 1000 > ids.txt
  snowflake-id inspect --layout discord 175928847299117063
  snowflake-id inspect --json orders.csv
  snowflake-id range 2025-01-01 2025-01-31T23:59:59.999Z
`;
