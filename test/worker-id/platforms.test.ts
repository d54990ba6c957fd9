import { describe, expect, it } from '@jest/globals';
import { setting } from '../../lib/options/setting.js';
import { readSettings } from '../../lib/options/settings.js';
import { guardAgainstReplicas } from '../../lib/worker-id/platforms.js';
import { read } from '../support/docs.js';

/** What the boot says: `refused: …`, `warned: …` or `silent`. */
async function verdict(variables, host = 'api', options = {}) {
  const env = (name) => setting(name, variables[name]);
  const settings = await readSettings(options, env);
  let said = 'silent';
  try {
    guardAgainstReplicas(settings, env, { warn: (line) => (said = `warned: ${line}`) }, host);
  } catch (error) {
    expect(error.code).toBe('HOSTNAME_UNSAFE');
    said = `refused: ${error.message}`;
  }
  return said;
}

const REFUSED = /^refused: Set SNOWFLAKE_LEASE_URL/;
const WARNED = /^warned: .*SNOWFLAKE_LEASE_URL/;
const SILENT = /^silent$/;
const RANGE = { SNOWFLAKE_WORKER_ID: '0-1023' };
const FIXED = { SNOWFLAKE_WORKER_ID: '7' };

/** The table of platforms in the manual. */
const DOCUMENTED = [
  ...read('docs/deploying.md').matchAll(/^\| ([\w. ]+?) +\| (`[A-Z_\d`, ]+?) +\|$/gm),
].flatMap(([, platform, names]) => names.match(/\w+/g).map((name) => [platform, name]));

it('has a manual that lists 15 platforms', () => {
  expect(new Set(DOCUMENTED.map(([platform]) => platform)).size).toBe(15);
});

it.each(DOCUMENTED)('knows %s by %s, and refuses the hash and a range', async (platform, name) => {
  for (const worker of [{}, RANGE]) {
    const said = await verdict({ [name]: '0', ...worker });
    expect(said).toMatch(REFUSED);
    expect(said).toContain(platform);
  }
});

describe('on a platform', () => {
  it.each([
    [{ NODE_ENV: 'production' }, REFUSED],
    [{ NODE_ENV: 'staging' }, REFUSED],
    [{ NODE_ENV: ' Development ' }, WARNED],
    [{ NODE_ENV: 'development', ...RANGE }, WARNED],
    [{ NODE_ENV: 'test' }, SILENT],
    [{ JEST_WORKER_ID: '1' }, REFUSED],
    [FIXED, WARNED],
    [{ SNOWFLAKE_WORKER_ID: 'hostname' }, SILENT],
    [{ SNOWFLAKE_LEASE_URL: 'redis://127.0.0.1:1' }, SILENT],
    [{ SNOWFLAKE_LEASE_URL: 'redis://127.0.0.1:1', ...RANGE }, SILENT],
  ])('%j gives %s', async (variables, expected) => {
    expect(await verdict({ DYNO: 'web.1', ...variables })).toMatch(expected);
  });

  it("gives true advice for Cloud Run's hostname", async () => {
    const said = await verdict({ K_SERVICE: 'api' }, 'localhost');
    expect(said).toMatch(REFUSED);
    expect(said).not.toMatch(/random|1024|=hostname/);
    const accepted = { K_SERVICE: 'api', SNOWFLAKE_WORKER_ID: 'hostname' };
    expect(await verdict(accepted, 'localhost')).toMatch(WARNED);
  });
});

describe('on Kubernetes', () => {
  const production = { NODE_ENV: 'production' };

  it.each([
    ['api-7d9f8b6c5-x2k4p', {}, REFUSED],
    ['api-7d9f8b6c5-24567', {}, REFUSED],
    ['api-7d9f8b6c5-x2k4p', RANGE, REFUSED],
    ['api-7d9f8b6c5-x2k4p', FIXED, WARNED],
    [`${'a'.repeat(58)}x2k4p`, {}, REFUSED],
    ['runner-zxw4-project-7-concurrent-0-k2jd8slq', {}, SILENT],
    ['ci-pipeline-x2k4p', {}, SILENT],
    ['nightly-29876544-x2k4p', {}, SILENT],
    ['nightly-29876544-x2k4p', production, REFUSED],
    ['orders-0', {}, SILENT],
    ['orders-0', FIXED, SILENT],
    ['orders-0', RANGE, WARNED],
    ['orders-12.orders.shop.svc.cluster.local', production, WARNED],
  ])('pod %s with %j gives %s', async (pod, variables, expected) => {
    const env = { KUBERNETES_SERVICE_HOST: '10.96.0.1', ...variables };
    expect(await verdict(env, pod)).toMatch(expected);
  });
});

describe('elsewhere', () => {
  it.each([
    [{}, SILENT],
    [{ AWS_REGION: 'eu-west-1', DYNO: '' }, SILENT],
    [{ NODE_ENV: 'production' }, /^warned: .*1 in 1024/],
    [{ NODE_ENV: 'production', SNOWFLAKE_WORKER_ID: 'hostname' }, SILENT],
    [{ NODE_ENV: 'production', ...RANGE }, SILENT],
  ])('%j gives %s', async (variables, expected) => {
    expect(await verdict(variables, 'api-7d9f8b6c5-x2k4p')).toMatch(expected);
  });
});
