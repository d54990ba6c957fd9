import { leaseContract } from '../contract.js';

leaseContract('the documented store', (pool, namespace) => ({
  async read(slot) {
    const sql = 'SELECT value FROM settings WHERE scope = $1 AND key = $2';
    return (await pool.query(sql, [`leases/${namespace}`, slot])).rows[0].value;
  },
  write: (...row) =>
    pool.query('INSERT INTO settings VALUES ($1, $2, $3)', [`leases/${namespace}`, ...row]),
}));
