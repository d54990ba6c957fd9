// Installs each package under test/e2e/stack, then runs their tests. Arguments go to Jest.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

const npm = (args, options) =>
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], {
    stdio: 'inherit',
    ...options,
  });

for (const name of readdirSync('test/e2e/stack')) {
  // Peers are left out, so that Nest comes from the top folder, once.
  npm(['ci', '--ignore-scripts', '--legacy-peer-deps'], { cwd: `test/e2e/stack/${name}` });
}
npm(['test', '--', ...process.argv.slice(2)], { env: { ...process.env, STACK: '1' } });
