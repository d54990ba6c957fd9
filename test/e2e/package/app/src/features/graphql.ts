import { strictEqual } from 'node:assert';
import { graphql, GraphQLObjectType, GraphQLSchema } from 'graphql';
import { GraphQLSnowflakeId as type } from 'nestjs-snowflake-id/graphql';
import type { Feature } from '../feature.js';

export const feature: Feature = {
  async check() {
    const fields = { echo: { type, args: { id: { type } } } };
    const { data } = await graphql({
      schema: new GraphQLSchema({ query: new GraphQLObjectType({ name: 'Query', fields }) }),
      rootValue: { echo: ({ id }: { id: string }) => BigInt(id) },
      source: '{ echo(id: 1785223470585921538) }',
    });
    strictEqual(data?.echo, '1785223470585921538');
  },
};
