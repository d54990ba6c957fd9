// The parameters that people's URLs have, on servers with and without TLS.
import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { LeaseUrl } from '../../../../lib/worker-id/lease/url/lease-url.js';
import { openForReading } from '../../../../lib/worker-id/lease/url/open.js';
import { describeWith } from '../../../support/installed.js';
import {
  freePort,
  ordinaryUser,
  startMariaDb,
  startPostgres,
  startRedis,
} from '../../../support/servers.js';
import { runApp, start } from './rig.js';

async function read(value) {
  const { store, close } = openForReading(new LeaseUrl({ name: 'url', value }));
  return store.read('default').finally(close);
}

describeWith(
  'postgresql',
  'mariadb-server',
  'redis-server',
)('URL parameters', () => {
  const servers = {};
  let folder, cert, tlsPort;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'snowflake-tls-'));
    const key = join(folder, 'key.pem');
    cert = join(folder, 'cert.pem');
    const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, '-keyout', key, '-out', cert],
      { stdio: 'ignore' },
    );
    chmodSync(folder, 0o755);
    if (ordinaryUser.uid) chownSync(key, ordinaryUser.uid, ordinaryUser.gid);
    tlsPort = await freePort();
    servers.postgres = await startPostgres('-F');
    servers.postgresTls = await startPostgres(
      '-F',
      '--ssl=on',
      `--ssl_cert_file=${cert}`,
      `--ssl_key_file=${key}`,
    );
    servers.mysql = await startMariaDb('--autocommit=0', '--skip-ssl');
    servers.mysqlTls = await startMariaDb(
      `--ssl-cert=${cert}`,
      `--ssl-key=${key}`,
      '--require-secure-transport',
    );
    servers.redis = await startRedis(
      '--tls-port',
      `${tlsPort}`,
      '--tls-cert-file',
      cert,
      '--tls-key-file',
      key,
      '--tls-auth-clients',
      'no',
    );
  }, 180_000);
  afterAll(async () => {
    await Promise.all(Object.values(servers).map((server) => server.stop()));
    rmSync(folder, { recursive: true });
  });
  const urlOf = (name, query) => `${servers[name].url}?${query.replace('CERT', cert)}`;

  it.each([
    ['postgres', 'schema=public&connection_limit=5&pool_timeout=2&pgbouncer=true'],
    ['postgres', 'sslmode=disable'],
    ['postgres', 'sslmode=prefer'],
    ['postgresTls', ''],
    ['postgresTls', 'sslmode=no-verify&channel_binding=require'],
    ['postgresTls', 'sslmode=require&uselibpqcompat=true'],
    ['postgresTls', 'sslmode=require&sslaccept=accept_invalid_certs'],
    ['postgresTls', 'sslmode=verify-ca&sslrootcert=CERT'],
    ['mysql', 'connection_limit=5&charset=latin1'],
    ['mysql', 'ssl-mode=PREFERRED'],
    ['mysqlTls', ''],
    ['mysqlTls', 'ssl-mode=REQUIRED'],
    ['mysqlTls', 'sslaccept=accept_invalid_certs'],
    ['mysqlTls', 'ssl={"rejectUnauthorized":false}'],
    ['mysqlTls', 'ssl-mode=VERIFY_CA&ssl-ca=CERT'],
  ])('%s takes %j', async (name, query) => {
    expect((await start(urlOf(name, query))).status().lease).toBe('held');
  });

  it.each([
    ['postgres', 'sslmode=require', /does not support SSL/],
    ['postgresTls', 'sslmode=require', /self.signed.*sslrootcert.*sslmode=no-verify/],
    ['postgresTls', 'sslmode=require&sslrootcert=CERT', /does not match/],
    ['postgresTls', 'sslmode=verify-full', /self.signed/],
    ['postgresTls', 'sslmode=verify-full&sslrootcert=CERT', /does not match/],
    ['mysql', 'ssl-mode=REQUIRED', /does not support secure/],
    ['mysqlTls', 'sslaccept=strict', /self.signed/],
    ['mysqlTls', 'ssl={"rejectUnauthorized":true}', /self.signed/],
    ['redis', 'db=99', /out of range/],
  ])('%s does not connect with %j', (name, query, reason) =>
    expect(read(urlOf(name, query))).rejects.toThrow(reason),
  );

  it.each(['postgresTls', 'mysqlTls'])(
    '%s is verified by name, and keeps no process alive',
    async (name) => {
      const url = urlOf(name, 'sslmode=verify-full&sslrootcert=CERT').replace(
        '127.0.0.1',
        'localhost',
      );
      expect((await runApp(url)).lease).toBe('held');
    },
  );

  it('MySQL takes a socket, and refuses a certificate for another name', async () => {
    const url = urlOf('mysqlTls', `socket=${servers.mysqlTls.folder}/socket&ssl-ca=CERT`);
    await expect(read(url.replace('127.0.0.1', 'other.localhost'))).rejects.toThrow(
      /does not match/,
    );
  });

  it.each(['redis', 'ioredis'])('rediss: works without %s', async (HIDE) => {
    const app = runApp(`rediss://localhost:${tlsPort}/3`, { HIDE, NODE_EXTRA_CA_CERTS: cert });
    expect((await app).lease).toBe('held');
  });

  it('both Redis drivers use the database that the URL names', async () => {
    for (const [database, url] of [
      [4, '/4'],
      [5, '?db=5'],
    ]) {
      for (const HIDE of ['redis', 'ioredis']) await runApp(servers.redis.url + url, { HIDE });
      expect((await read(`${servers.redis.url}/${database}`)).records.size).toBe(3);
    }
  });

  it('a write is committed on a server that has autocommit off', async () => {
    await start(servers.mysql.url, { namespace: 'default' });
    expect((await read(servers.mysql.url)).records.size).toBe(2);
  });

  it("Prisma's schema is created and used, and must be a plain name", async () => {
    const { lines } = await start(urlOf('postgres', 'schema=My-App'));
    expect(lines.at(-1)).toContain('table postgres."My-App".snowflake_leases');
    await expect(start(urlOf('postgres', 'schema=a"b'))).rejects.toThrow(/without quotes/);
  });
});
