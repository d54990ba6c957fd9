import type { GeneratorSettings } from '../../generator/generator.js';
import type { Log } from '../../options/types.js';
import { stateFolders } from './state-folders.js';
import { historyOf, namesOf } from './state.js';
import { hasTestClock } from './test-runners.js';
import { TimestampFile } from './timestamp-file.js';

/** How far a worker ID has been used on this host, in Unix milliseconds. */
export interface Timestamp {
  /** No ID has a timestamp from here on. */
  readonly untilMs: number;
  /** What the clock read, which tells a clock that went back from ticks that were borrowed. */
  readonly clockMs: number;
  /** The file that it was read from, if any. */
  readonly path?: string;
}

/** One worker ID's timestamp: in memory, and in the first state folder that takes it. */
export class SavedTimestamp {
  private readonly memory: { timestamp?: Timestamp };
  private readonly files: TimestampFile[];
  private hasWarned = false;

  constructor(
    private readonly settings: GeneratorSettings,
    workerId: number,
    private readonly log?: Log,
  ) {
    this.memory = historyOf(settings, workerId);
    const { file } = namesOf(settings, workerId);
    const folders = hasTestClock(settings) ? [] : stateFolders();
    this.files = folders.map((folder) => new TimestampFile(folder, file));
  }

  /** The latest in any place, since the last run may not have had the same folders to write to. */
  read(): Timestamp | undefined {
    return [...this.files.map((file) => file.read()), this.memory.timestamp]
      .filter((timestamp) => timestamp !== undefined)
      .sort((one, other) => other.untilMs - one.untilMs)[0];
  }

  /** Opens the file early, so that a folder's refusal is reported at boot. */
  prepare(): void {
    this.useFirstFile((file) => file.open());
  }

  save(untilMs: number): void {
    const now = this.settings.clock();
    const timestamp = { untilMs, clockMs: now < untilMs ? now : untilMs };
    this.memory.timestamp = timestamp;
    this.useFirstFile((file) => file.write(timestamp));
  }

  close(): void {
    for (const file of this.files) file.close();
  }

  private useFirstFile(use: (file: TimestampFile) => void): void {
    let firstFault: string | undefined;
    for (const file of this.files) {
      try {
        use(file);
      } catch (error) {
        firstFault ??= (error as Error).message;
        continue;
      }
      if (firstFault && this.files[0].folder.isNamed) {
        this.warn(
          `The folder in XDG_STATE_HOME cannot be used (${firstFault}). The last timestamp is ` +
            `saved in ${file.folder.path} instead, which may not survive a restart.`,
        );
      }
      return;
    }
    if (firstFault) {
      this.warn(
        `The last timestamp cannot be saved (${firstFault}), so a restart will not notice a ` +
          'clock that was set back.',
      );
    }
  }

  private warn(fault: string): void {
    if (!this.hasWarned) this.log?.warn(`${fault} Point XDG_STATE_HOME at a writable folder.`);
    this.hasWarned = true;
  }
}
