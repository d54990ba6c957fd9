import { isInstalled, MONGO_PREFIX, PROGRAMS } from './servers.js';

/** Says what was skipped and how to install it. With NO_SKIPS set, a skip fails the run. */
export default class SkipReporter {
  onRunComplete(_contexts, { numPendingTests }) {
    const missing = Object.keys(PROGRAMS).filter((name) => !isInstalled(name));
    if (numPendingTests === 0) return;
    const fromDebian = missing.filter((name) => name !== 'mongodb');
    if (fromDebian.length > 0) {
      console.log(
        '\nSkipped tests that need programs which are not installed. On Debian or Ubuntu:\n' +
          `  sudo apt-get install ${fromDebian.join(' ')}`,
      );
    }
    if (missing.includes('mongodb')) {
      console.log(
        '\nSkipped the tests that need MongoDB. Put mongod on PATH, or run:\n' +
          `  micromamba create -y -p ./${MONGO_PREFIX} -c conda-forge mongodb`,
      );
    }
    if (process.env.NO_SKIPS) {
      this.error = new Error(`${numPendingTests} tests were skipped, and NO_SKIPS is set.`);
      console.log(this.error.message);
    }
  }

  getLastError() {
    return this.error;
  }
}
