import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { createGenerator, createLease } from '../../../../lib/core.js';
import { setting } from '../../../../lib/options/setting.js';
import { LeaseUrl } from '../../../../lib/worker-id/lease/url/lease-url.js';
import { readTls } from '../../../../lib/worker-id/lease/url/tls.js';
import { fault } from '../../../support/boot.js';

const read = (text) => new LeaseUrl(setting('SNOWFLAKE_LEASE_URL', text));

describe('a lease URL', () => {
  it.each([
    ['postgres://app:pw@db:5432/shop', 'PostgreSQL', 'postgres://app:pw@db:5432/shop'],
    [
      ' "POSTGRESQL://app:pw@db/shop?schema=a"\r',
      'PostgreSQL',
      'postgresql://app:pw@db/shop?schema=a',
    ],
    ['postgres://app:p%40%2F%23@db/shop', 'PostgreSQL', 'postgres://app:p%40%2F%23@db/shop'],
    [
      'postgres://app:p@ss:1 00%@db/shop',
      'PostgreSQL',
      'postgres://app:p%40ss%3A1%2000%25@db/shop',
    ],
    ['postgres://me@corp:pw@db/shop', 'PostgreSQL', 'postgres://me%40corp:pw@db/shop'],
    ['postgres://db/shop?user=me@corp', 'PostgreSQL', 'postgres://db/shop?user=me@corp'],
    ['postgres://app@/shop?host=/run/pg', 'PostgreSQL', 'postgres://app@/shop?host=/run/pg'],
    ['rediss://:pw@[::1]:6380/2', 'Redis', 'rediss://:pw@[::1]:6380/2'],
    ['mysql://root@my_db/shop', 'MySQL', 'mysql://root@my_db/shop'],
    ['mongodb://a:1,b:2?replicaSet=rs', 'MongoDB', 'mongodb://a:1,b:2/?replicaSet=rs'],
    ['mongodb+srv://app:pw@cluster/shop', 'MongoDB', 'mongodb+srv://app:pw@cluster/shop'],
  ])('reads %j', (text, kind, href) => {
    expect([read(text).kind, read(text).href()]).toEqual([kind, href]);
  });

  it.each([
    ['http://app:hunter2@db', /Start it with one of: redis:/],
    ['app:hunter2@db:5432/shop', /Start it with/],
    ['jdbc:postgresql://db/shop?password=hunter2', /Start it with/],
    ['postgres://app:hunter2#x@db/shop', /# as %23/],
    ['postgres://app:12/hunter2@db/shop', /\/ as %2F/],
    ['postgres://app:12?hunter2@db/shop', /\? as %3F/],
    ['postgres://app:x@hunter2/y@db/shop', /\/ as %2F/],
    ['postgres://app:hunter2', /# as %23/],
    ['postgres://app:hunter2@db/shop # the main one', /nothing after it/],
    ['postgres://app:hunter2@db:99999/shop', /host:port/],
    ['postgres://app:hunter2@a,b/shop', /one host/],
    ['$DATABASE_URL', /unexpanded variable/],
    ['postgres://app:hunter2@${HOST}/shop', /unexpanded variable/],
    [`redis://:hunter2@${'x'.repeat(10_000)}`, /at most 8192/],
    [{ password: 'hunter2' }, /as text/],
  ])('refuses case %#, and does not quote it', async (leaseUrl, fix) => {
    const error = await createGenerator({ leaseUrl }).catch((thrown) => thrown);
    expect(error).toEqual(fault('INVALID_OPTION'));
    expect(error.message).toMatch(fix);
    expect(inspect(error)).not.toContain('hunter2');
  });

  it('is refused as a worker ID, and beside another lease', async () => {
    const url = 'redis://:hunter2@db';
    await expect(createGenerator({ workerId: url })).rejects.toThrow(
      /^Invalid workerId: a URL. Put it in SNOWFLAKE_LEASE_URL/,
    );
    const workerId = createLease({ read() {}, swap() {} });
    await expect(createGenerator({ workerId, leaseUrl: url })).rejects.toThrow(/not both/);
  });

  it("keeps its password out of its own properties and a driver's error", () => {
    const url = read('redis://:hun%2Fter@db?password=second');
    const error = Object.assign(new Error('hun%2Fter hun/ter second'), { args: ['hun/ter'] });
    expect(url.redact(error).message).toBe('*** *** ***');
    expect(inspect([url, url.redact(error)], { showHidden: true })).not.toMatch(/hun.{1,3}ter/);
  });
});

describe('TLS parameters', () => {
  const tls = (query) => readTls(read(`mysql://db/shop?${query}`));

  it.each([
    ['', 'prefer', false],
    ['sslmode=require', 'require', false],
    ['ssl-mode=VERIFY_IDENTITY', 'verify-full', true],
    ['sslmode=require&sslaccept=strict', 'verify-full', true],
    ['sslmode=disable&sslaccept=accept_invalid_certs', 'disable', false],
    ['sslmode=require&ssl=true', 'require', false],
    ['ssl=true', 'verify-full', true],
    ['sslrootcert=system', 'verify-full', true],
    ['sslmode=require&sslrootcert=package.json', 'verify-ca', true],
    ['sslcert=package.json', 'verify-full', true],
  ])('%j means %s', (query, mode, rejectUnauthorized) => {
    expect(tls(query)).toMatchObject({ mode, options: { rejectUnauthorized } });
  });

  it.each([
    ['sslmode=requier', /Set sslmode to one of/],
    ['sslrootcert=missing.pem', /sslrootcert file cannot be read/],
    ['sslidentity=client.p12', /PEM files/],
  ])('%j is refused', (query, fix) => {
    expect(() => tls(query)).toThrow(fix);
  });
});
