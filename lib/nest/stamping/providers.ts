import type { Provider } from '@nestjs/common';
import { lateBodyWatcher, SnowflakeInterceptor } from './interceptor.js';

/** What each registration of the module exports for stamping. */
export const stampingExports: Provider[] = [SnowflakeInterceptor];

/** What each registration of the module provides for stamping. */
export const stampingProviders: Provider[] = [...stampingExports, lateBodyWatcher];
