import type { Provider } from '@nestjs/common';
import { SnowflakeInterceptor } from './interceptor.js';

/** What the module provides and exports. Building the interceptor prepares the app's handlers. */
export const stampingProviders: Provider[] = [SnowflakeInterceptor];
