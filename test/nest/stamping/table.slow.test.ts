import { Controller, Delete, Patch, Post, Put } from '@nestjs/common';
import { Order } from '../../support/dtos.js';
import { echo } from '../../support/echo.js';
import { PLATFORMS, serve } from '../../support/http.js';
import { describeTable } from '../../support/stamping-table.js';

const METHODS = [
  ['post', Post, 'creation'],
  ['put', Put, 'update'],
  ['patch', Patch, 'update'],
  ['delete', Delete, 'query'],
];

for (const platform of PLATFORMS) {
  for (const [method, Method, kind] of METHODS) {
    describeTable(`${method} on ${platform}`, kind, async ({ onMethod, onClass }) => {
      const decorators = [Method(), ...onMethod];
      const controller = echo({ type: Order, decorators, onClass: [Controller(), ...onClass] });
      const { http } = await serve(controller, { platform });
      return async (payload) => {
        const { ok, body, status } = await http[method]('/').send(payload);
        return ok ? body : status;
      };
    });
  }
}
