/** Blank variables outrank a developer's own .env file, whose database the tests must not touch. */
export const DEFAULTS = {
  PORT: '0',
  DATABASE_URL: '',
  PUBLIC_ID_KEYS: '',
  SNOWFLAKE_LEASE_URL: '',
  SNOWFLAKE_LAYOUT: '',
  SNOWFLAKE_EPOCH: '',
  SNOWFLAKE_WORKER_ID: '',
  SNOWFLAKE_DATACENTER_ID: '',
  SNOWFLAKE_NAMESPACE: `sample-app-test-${process.pid}`,
};
