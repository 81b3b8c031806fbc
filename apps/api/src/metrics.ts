import { Counter, Histogram } from '@pushmesh/runtime';

export const requestSeconds = new Histogram({
  name: 'pushmesh_http_request_seconds',
  help: 'Requests that were answered with success, by the time that they took',
  labelNames: ['route'],
  buckets: [0.005, 0.025, 0.1, 0.5, 2, 10],
});

export const refusals = new Counter({
  name: 'pushmesh_http_errors_total',
  help: 'Requests that were answered with an error, by status and by the code in `explain`',
  labelNames: ['status', 'code'],
});

export const receiptDelay = new Histogram({
  name: 'pushmesh_receipt_delay_seconds',
  help: "From the start of a notification to a device's first receipt or click",
  buckets: [1, 2, 5, 15, 60, 300, 1800, 7200, 86_400],
});
