// The `/testing` entry point.
import { type DynamicModule, Module } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { integerArgument, invalidArgument, invalidOption } from '../format/error.js';
import { MAX_DATE_MS, readInstant } from '../format/instant.js';
import type { Claim } from '../generator/claim.js';
import { Sequence } from '../generator/sequence.js';
import { readInteger, refuse } from '../options/setting.js';
import { findProvider } from '../nest/find-provider.js';
import { GENERATOR_FACTORY, type GeneratorFactory } from '../nest/generator-providers.js';
import { SnowflakeModule } from '../nest/module.js';
import { SnowflakeService } from '../nest/service.js';
import { generatorSymbol } from '../nest/tokens.js';
import type { SnowflakeOptions } from '../options/types.js';
import { type Environment } from '../options/environment.js';
import { readCodecSettings, readSettings, type Settings } from '../options/settings.js';

/** The options of {@link SnowflakeTestingModule.forRoot}. They beat the default generator's own. */
export interface SnowflakeTestingOptions extends Omit<
  SnowflakeOptions,
  'workerId' | 'leaseUrl' | 'clock' | 'sequenceStart'
> {
  /**
   * Where the clock starts.
   * @default '2025-01-01', or 30 days after the epoch if that is later
   */
  now?: Date | number | string;
  /**
   * The worker ID of every generator. It is not claimed, so give parallel suites that share a
   * database one each.
   * @default 0
   */
  workerId?: number;
}

const START_MS = Date.UTC(2025, 0, 1);
/** By this age a 63-bit ID is past 2^53, so code that rounds it fails in tests too. */
const LEAST_AGE_MS = 30 * 86_400_000;

/** Marks the testing module's own registration, which yields to the app's if there is one. */
const SPARE: SnowflakeOptions = {};

const noVariables: Environment = () => undefined;

/**
 * The clock of every generator in a testing module. It stands still until the test moves it.
 * @example
 * module.get(SnowflakeTestClock).advance(60_000);
 */
export class SnowflakeTestClock {
  private ms = START_MS;

  /** Its reading, in Unix milliseconds. */
  now(): number {
    return this.ms;
  }

  /** Moves it forward, or back with a negative number. */
  advance(ms: number): void {
    this.ms += integerArgument('ms', ms, -this.ms, MAX_DATE_MS - this.ms);
  }

  /** Moves it to a `Date`, Unix milliseconds, an ISO date or an ISO time with a zone. */
  set(time: Date | number | string): void {
    this.ms = readInstant(time, (fix) => {
      throw invalidArgument('time', time, fix);
    });
  }
}

/** Gives the same IDs at each run, by itself or beside an app that imports `SnowflakeModule`. */
@Module({})
export class SnowflakeTestingModule {
  /**
   * @example
   * Test.createTestingModule({ imports: [AppModule, SnowflakeTestingModule.forRoot()] })
   */
  static forRoot(options: SnowflakeTestingOptions = {}): DynamicModule {
    if (typeof options !== 'object' || options === null) {
      throw invalidOption('options', options, "Use an object, such as { now: '2025-06-01' }.");
    }
    const { now } = options;
    if (now !== undefined) readInstant(now, (fix) => refuse({ name: 'now', value: now }, fix));
    const { providers = [], exports = [] } = SnowflakeModule.forRootAsync({
      useFactory: () => SPARE,
    });
    const factory = {
      provide: GENERATOR_FACTORY,
      inject: [SnowflakeTestClock, ModulesContainer],
      useFactory: (clock: SnowflakeTestClock, modules: ModulesContainer) =>
        new RepeatableGenerators(options, clock, modules),
    };
    return {
      module: SnowflakeTestingModule,
      global: true,
      providers: [...providers, SnowflakeTestClock, factory],
      exports: [...exports, SnowflakeTestClock],
    };
  }
}

class RepeatableGenerators implements GeneratorFactory {
  private readonly sequences = new Map<string, Sequence>();

  constructor(
    private readonly options: SnowflakeTestingOptions,
    private readonly clock: SnowflakeTestClock,
    private readonly modules: ModulesContainer,
  ) {
    if (options.now !== undefined) clock.set(options.now);
  }

  async create(registered: SnowflakeOptions, name: string | undefined): Promise<SnowflakeService> {
    const appsOwn = registered === SPARE ? await this.findAppsDefault() : undefined;
    if (appsOwn) return appsOwn;

    const { now, workerId: givenId = 0, ...overrides } = this.options;
    const options: SnowflakeOptions = {
      ...registered,
      // An app may read these from its environment, as it does the worker ID.
      datacenterId: undefined,
      namespace: undefined,
      ...(name === undefined && overrides),
      workerId: 0,
      leaseUrl: undefined,
      clock: () => this.clock.now(),
      sequenceStart: 'zero',
    };
    const shape = { layout: options.layout, epoch: options.epoch };
    const { layout } = readCodecSettings(shape, noVariables);
    const workerId = readInteger({ name: 'workerId', value: givenId }, 0, layout.workers - 1);
    if (now === undefined) this.clock.set(Math.max(this.clock.now(), layout.epoch + LEAST_AGE_MS));
    const settings = await readSettings(options, noVariables);

    return new SnowflakeService(settings, this.claim(settings, workerId));
  }

  /** Generators that look alike share a sequence. Where they cannot, the later gets the next ID. */
  private claim(settings: Settings, workerId: number): Claim {
    const { layout, datacenterId } = settings;
    const key = `${layout.signature}/${datacenterId}/${workerId}`;
    const endless = { reserveTick: Infinity, lastTick: Infinity, graceMs: Infinity };
    const sequence =
      this.sequences.get(key) ??
      new Sequence(layout, datacenterId, () => ({ workerId, firstTick: 0, ...endless }));
    if (!sequence.layout.equals(layout)) {
      return this.claim(settings, integerArgument('workerId', workerId + 1, 0, layout.workers - 1));
    }
    this.sequences.set(key, sequence);
    return { sequence, workerId: () => workerId, release: async () => undefined };
  }

  private findAppsDefault(): Promise<SnowflakeService | undefined> {
    return findProvider(
      this.modules,
      (token, module) => token === generatorSymbol(undefined) && module !== SnowflakeTestingModule,
    );
  }
}
