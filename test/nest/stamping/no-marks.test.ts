// Nothing in this file may import a class with a marked field.
import { expect, test } from '@jest/globals';
import { Post, UseInterceptors } from '@nestjs/common';
import { Type } from 'class-transformer';
import { SnowflakeInterceptor } from '../../../lib/index.js';
import { echo } from '../../support/echo.js';
import { serve } from '../../support/http.js';

class Chosen {
  @Type((options) => options && Date) at!: object;
}

test.each([Array, Object, Chosen])('an app with no marked field may take %p', async (type) => {
  const decorators = [Post(), UseInterceptors(SnowflakeInterceptor)];
  const { http } = await serve(echo({ type, decorators }));
  expect((await http.post('/').send([{ id: '7' }])).body).toEqual([{ id: '7' }]);
});
