import { notificationForDeviceEvent } from '../src/webhooks/privacy.ts';

test('a field of the notification is shown with a device only if it is listed, or its dimension is allowed', () => {
  const view = {
    id: 'id',
    only_if: [],
    added_later: 1,
    platform_delivery_stats: {},
    delivery_time_of_day: '09:00:00',
  };
  const shown = (...dimensions) => Object.keys(notificationForDeviceEvent(view, dimensions));
  expect(shown('player_id')).toEqual(['id']);
  expect(shown('platform')).toEqual(['id', 'platform_delivery_stats']);
  expect(shown('country')).toEqual(['id', 'delivery_time_of_day']);
});
