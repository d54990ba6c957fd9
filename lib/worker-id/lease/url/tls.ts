import { readFileSync } from 'node:fs';
import type { LeaseUrl } from './lease-url.js';

/** What a SQL URL asks of TLS, in the words of PostgreSQL's `sslmode`. */
export interface Tls {
  readonly mode: 'disable' | 'prefer' | 'require' | 'verify-ca' | 'verify-full';
  readonly options: { rejectUnauthorized: boolean; ca?: Buffer; cert?: Buffer; key?: Buffer };
}

/** Each mode, as libpq, pg, Prisma and MySQL's own clients spell it. */
const SPELLINGS: Record<Tls['mode'], string[]> = {
  disable: ['disable', 'disabled', 'false', '0'],
  prefer: ['prefer', 'preferred', 'allow'],
  require: ['require', 'required', 'no-verify', 'accept-invalid-certs'],
  'verify-ca': ['verify-ca'],
  'verify-full': ['verify-full', 'verify-identity', 'strict', 'true', '1'],
};
const MODES = Object.keys(SPELLINGS) as Tls['mode'][];

export const isTlsParameter = (key: string): boolean => /^ssl/i.test(key);

/** Reads the TLS parameters, so that they mean the same under every version of a driver. */
export function readTls(url: LeaseUrl, defaultMode?: string): Tls {
  const params = new Map(
    [...url.params()].map(([key, value]) => [key.toLowerCase().replace(/[-_]/g, ''), value]),
  );
  const read = (key: string): Buffer | undefined => {
    const path = params.get(key);
    if (!path || path === 'system') return undefined;
    try {
      return readFileSync(path);
    } catch (error) {
      throw url.invalid(`Its ${key} file cannot be read: ${url.redact(error).message}.`);
    }
  };
  if (params.has('sslidentity') || params.has('sslpassword')) {
    throw url.invalid('Give a client certificate as sslcert and sslkey, in unencrypted PEM files.');
  }
  const key = read('sslkey');
  // In Prisma's URLs, `sslcert` comes without a key and names the authority.
  const ca = read('sslrootcert') ?? read('sslca') ?? (key ? undefined : read('sslcert'));

  const text = params.get('sslmode') || params.get('sslaccept') || params.get('ssl');
  const spelling = text || (ca ? 'verify-full' : defaultMode || 'prefer');
  let mode = modeOf(spelling, url);
  // The app's own pg connection checks the certificate under `require`. This one is no weaker.
  const skipsCheck =
    params.get('uselibpqcompat') === 'true' || /invalid/i.test(params.get('sslaccept') ?? '');
  if (url.kind === 'PostgreSQL' && /^require/i.test(spelling) && !skipsCheck) mode = 'verify-full';
  if (mode === 'prefer' || mode === 'require') {
    // As in libpq, an authority that is named is also checked.
    if (ca) mode = 'verify-ca';
    if (params.get('sslaccept') === 'strict') mode = 'verify-full';
  }
  if (params.get('sslrootcert') === 'system') mode = 'verify-full';
  const rejectUnauthorized = mode.startsWith('verify');
  return { mode, options: { rejectUnauthorized, ca, key, cert: key && read('sslcert') } };
}

function modeOf(text: string, url: LeaseUrl): Tls['mode'] {
  const spelling = text.toLowerCase().replaceAll('_', '-');
  const mode = MODES.find((each) => SPELLINGS[each].includes(spelling));
  if (mode) return mode;
  throw url.invalid(`Set sslmode to one of: ${MODES.join(', ')}.`);
}
