import { connect, Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { mysqlDialect, postgresDialect } from '../stores/sql-dialects.js';
import { type QueryFunction, SqlStore } from '../stores/sql-store.js';
import { DEFAULT_TABLE, readTable } from '../stores/table.js';
import { type Connection, type Driver, ignore, requireDriver } from './driver.js';
import { isTlsParameter, readTls, type Tls } from './tls.js';

export const postgresDriver: Driver = (url, readOnly) => {
  const { Client } = requireDriver(url, 'pg');
  const { mode, options } = readTls(url, process.env.PGSSLMODE);
  const ssl = mode === 'verify-ca' ? { ...options, checkServerIdentity: () => undefined } : options;
  const params = url.params();
  const schema = params.get('schema');
  const value = schema ? `${schema}.${DEFAULT_TABLE}` : DEFAULT_TABLE;
  const dialect = postgresDialect(readTable({ name: "table in the lease URL's schema", value }));
  const others = new URLSearchParams([...params].filter(([key]) => !isTlsParameter(key)));
  const connectionString = url.href(String(others));

  return () =>
    negotiateTls(mode, (useTls) => {
      const socket = new Socket().unref();
      // pg's types ask for a function, but older versions take only the socket itself.
      const stream = socket as never;
      const client = new Client({ connectionString, ssl: useTls && ssl, stream });
      const query: QueryFunction = async (sql, values) =>
        (await client.query<object>(sql, values)).rows;
      return {
        store: client
          .on('error', ignore)
          .connect()
          .then(() => new SqlStore(dialect, query, !readOnly)),
        close: () => hangUp(socket, () => void client.end()),
      };
    });
};

export const mysqlDriver: Driver = (url, readOnly) => {
  const { createConnection } = requireDriver(url, 'mysql2');
  if (!url.database) throw url.invalid('End it with the name of a database.');
  const params = url.params();
  const { host, port = 3306, user, password } = url.address();
  const path = params.get('socket') ?? params.get('socketPath');
  // mysql2's own URLs give `ssl` as JSON, or as the name of a profile.
  const isOwnForm = /[{ ]/.test(params.get('ssl') ?? '');
  const { mode, options } = isOwnForm ? ({ mode: 'require' } as Tls) : readTls(url);
  const tls = isOwnForm
    ? { uri: url.href(String(new URLSearchParams({ ssl: params.get('ssl')! }))) }
    : { ssl: { ...options, verifyIdentity: mode === 'verify-full' } };

  return () =>
    negotiateTls(mode, (useTls) => {
      const socket = (path ? connect(path) : connect({ host, port, noDelay: true })).unref();
      const client = createConnection({
        host,
        user: params.get('user') ?? user,
        password: params.get('password') ?? password,
        database: url.database,
        stream: socket,
        ...(useTls && tls),
        ...(params.get('allowPublicKeyRetrieval') === 'true' && { allowPublicKeyRetrieval: true }),
      }).on('error', ignore);
      const promised = client.promise();
      const query: QueryFunction = async (sql, values) => (await promised.query(sql, values))[0];
      return {
        // A server may have it off by default, and a write that is not committed is lost.
        store: promised
          .query('SET autocommit = 1')
          .then(() => new SqlStore(mysqlDialect(DEFAULT_TABLE), query, !readOnly)),
        close: () => hangUp(socket, () => client.end(ignore)),
      };
    });
};

/** Under `prefer`, connects again without TLS if the server has none that works. */
function negotiateTls(mode: Tls['mode'], open: (useTls: boolean) => Connection): Connection {
  let current = open(mode !== 'disable');
  let mayFallBack = mode === 'prefer';
  return {
    store: current.store.catch((error: Error) => {
      if (!mayFallBack || !/SSL|secure/.test(error.message)) throw error;
      current.close();
      current = open(false);
      return current.store;
    }),
    close() {
      mayFallBack = false;
      return current.close();
    },
  };
}

/** Says goodbye, so that the server logs no aborted connection, but waits for no answer. */
function hangUp(socket: Socket, sayGoodbye: () => void): Promise<void> {
  sayGoodbye();
  return setImmediate().then(() => void socket.destroy());
}
