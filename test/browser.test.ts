import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { expect, it } from '@jest/globals';
import { buildSync } from 'esbuild';

const bundle = (options) =>
  buildSync({
    stdin: { contents: "export * from 'nestjs-snowflake-id/browser'", resolveDir: '.' },
    bundle: true,
    minify: true,
    platform: 'browser',
    write: false,
    ...options,
  }).outputFiles[0].text;

it('bundles to under 5 kB gzipped', () => {
  expect(gzipSync(bundle({ format: 'esm' })).length).toBeLessThan(5000);
});

it('works with no global of Node, and has no public IDs', () => {
  const script = bundle({ globalName: 'snowflake' });
  const { createCodec } = runInNewContext(`${script}; snowflake`, { TextEncoder });
  const ids = createCodec({ layout: 'discord' });
  expect(ids.parse('175928847299117063').timestamp).toBe(1462015105796);
  expect(ids.decode(ids.encode(175928847299117063n, 'base62'), 'base62')).toBe(
    '175928847299117063',
  );
  expect(['10', 'x', '9'].filter(ids.isValid).sort(ids.compare)).toEqual(['9', '10']);
  expect(() => ids.parse('1\u200b')).toThrow("'1\\u{200b}'");
  expect(ids.toPublicId).toBeUndefined();
  expect(() => createCodec({ publicId: { keys: [] } })).toThrow("Unknown option 'publicId'");
});
