import { BadRequestException, Inject, Injectable, mixin, Optional } from '@nestjs/common';
import type { ArgumentMetadata, PipeTransform, Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { layoutOf } from '../../format/codec.js';
import { invalidOption, SnowflakeError } from '../../format/error.js';
import { OptionBag, refuse } from '../../options/setting.js';
import { type Generator, Generators, readGeneratorName } from '../generators.js';
import { SnowflakeService } from '../service.js';
import { BIGINT_BITS, ID_TYPES, inputFault, NOT_A_PUBLIC_ID, readInput } from './check.js';

/** The options of {@link ParseSnowflakePipe.with}. */
export interface ParseSnowflakeOptions {
  /**
   * What the handler gets.
   * @default 'bigint' if the parameter is declared as one, else 'string'
   */
  type?: 'string' | 'bigint';
  /**
   * Lets `undefined` and `null` through.
   * @default false
   */
  optional?: boolean;
  /**
   * The generator whose layout and keys apply.
   * @default the unnamed one
   */
  generator?: string;
  /**
   * Takes a public ID with this prefix (`true` for none) in place of digits, and gives its ID.
   * @default false
   */
  publicId?: string | boolean;
}

/**
 * Checks an ID against the app's layout and keeps every digit. Anything else is a 400.
 * @example
 * find(@Param('id', ParseSnowflakePipe) id: string) {}
 */
@Injectable()
export class ParseSnowflakePipe implements PipeTransform {
  @Optional() @Inject(SnowflakeService) private readonly injected?: SnowflakeService;
  private settings: ParseSnowflakeOptions;
  private named: Generator | undefined;

  /** A pipe made with `new` belongs to no app, so it takes any ID that fits a signed `BIGINT`. */
  constructor(@Optional() options: Pick<ParseSnowflakeOptions, 'type' | 'optional'> = {}) {
    this.settings = readSettings(options);
    if (this.settings.generator !== undefined || this.settings.publicId !== false) {
      const fix = 'These need the app: use ParseSnowflakePipe.with(options) in place of new.';
      throw invalidOption('options', options, fix);
    }
  }

  /**
   * The pipe with options. Unlike one made with `new`, it knows the app's layouts and keys.
   * @example
   * find(@Param('id', ParseSnowflakePipe.with({ publicId: 'ord' })) id: string) {}
   */
  static with(options: ParseSnowflakeOptions): Type<ParseSnowflakePipe> {
    const settings = readSettings(options);
    class Configured extends ParseSnowflakePipe {
      constructor(@Inject(ModuleRef) private readonly app: ModuleRef) {
        super();
        this.settings = settings;
      }

      onModuleInit(): void {
        if (settings.generator === undefined && settings.publicId === false) return;
        this.named = new Generators(this.injected, this.app).get(settings.generator);
      }
    }
    return mixin(Configured);
  }

  transform(value: unknown, metadata?: ArgumentMetadata): string | bigint | null | undefined {
    const { type, optional, publicId } = this.settings;
    if (optional && (value === undefined || value === null)) return value;
    const subject = metadata?.data ?? 'The value';
    const generator: Generator | undefined = this.named ?? this.injected;
    const bits = layoutOf(generator)?.bits ?? BIGINT_BITS;
    const given = publicId === false ? value : decode(generator!, publicId, value, subject);
    const declared = (metadata?.metatype as unknown) === BigInt ? 'bigint' : 'string';
    const id = readInput(given, bits, type ?? declared);
    if (id === undefined) throw new BadRequestException(inputFault(subject, value, bits));
    return id;
  }
}

function readSettings(options: ParseSnowflakeOptions): ParseSnowflakeOptions {
  const bag = new OptionBag(options, ['type', 'optional', 'generator', 'publicId']);
  const publicId = bag.get('publicId')?.value ?? false;
  if (typeof publicId !== 'string' && typeof publicId !== 'boolean') {
    refuse(bag.get('publicId')!, "Use a prefix such as 'ord', or true for none.");
  }
  return {
    type: bag.get('type') && bag.choice('type', ID_TYPES, 'string'),
    optional: bag.boolean('optional', false),
    generator: readGeneratorName(options),
    publicId,
  };
}

function decode(ids: Generator, publicId: unknown, token: unknown, subject: string): string {
  const prefix = typeof publicId === 'string' ? publicId : undefined;
  try {
    return ids.fromPublicId!(typeof token === 'string' ? token : '', prefix);
  } catch (cause) {
    // A fault in the app's own keys is not the client's.
    if (!(cause instanceof SnowflakeError) || cause.code !== 'INVALID_PUBLIC_ID') throw cause;
    const message = `${subject} ${NOT_A_PUBLIC_ID}, exactly as it was given out.`;
    throw new BadRequestException(message, { cause, description: 'Bad Request' });
  }
}
