import { PRESETS } from '../format/presets.js';

export const HELP = `Usage: snowflake-id <command> [options]

Commands:
  generate            Print new IDs, one a line
  inspect [<id>...]   Draw the fields of each ID, or of each line of input
  range <from> <to>   Print the lowest and highest ID between two times
  layout              Describe the layout and its limits

Options:
  -n, --count <n>     generate: how many IDs (default 1)
  --json              inspect, range: print one JSON object a line
  --layout <layout>   A preset (default classic), or a custom layout as JSON
  --epoch <time>      When timestamps count from (default: the layout's)
  -h, --help          Print this text

Presets:
  ${Object.keys(PRESETS).join(' ')}

A time is an ISO date (midnight UTC), an ISO time with a zone, or Unix ms.

Environment, as in an app: SNOWFLAKE_LAYOUT, SNOWFLAKE_EPOCH,
SNOWFLAKE_WORKER_ID, SNOWFLAKE_DATACENTER_ID, SNOWFLAKE_NAMESPACE

Examples:
  snowflake-id generate --count 1000 > ids.txt
  snowflake-id inspect --layout discord 175928847299117063
  snowflake-id range 2025-01-01 2025-01-31T23:59:59.999Z
`;
