import { isBuiltInType } from '@pushmesh/contracts';
import { sharedStack } from '../support/index.ts';

test('the triggers and indexes of events name only built-in types', async () => {
  const { sql } = await sharedStack();
  const definitions = await sql`
    SELECT prosrc AS text FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND prosrc ~ '\\mevents\\M'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE tablename = 'events'`;
  const names = definitions.flatMap(({ text }) => text.match(/(?<=['{,])[a-z]+\.[a-z_]+(?=['},])/g) ?? []);
  expect(names).toEqual(expect.arrayContaining(['notification.completed', 'player.unsubscribed']));
  expect(names.filter((name) => !isBuiltInType(name) && name !== 'pushmesh.position')).toEqual([]);
});
