import type { CanActivate } from '@nestjs/common';
import type { Issuer } from '../generator/issuer.js';

/**
 * Holds a request until the lease of a process that was frozen is renewed, so that a plain
 * `nextId()` in the handler gives the true time. A guard costs far less than an interceptor.
 */
export class RenewalGuard implements CanActivate {
  constructor(private readonly issuer: Issuer) {}

  canActivate(): true | Promise<true> {
    return this.issuer.pendingRenewal()?.then(() => true) ?? true;
  }
}
