export { checkContent } from './content.ts';
export * from './eligibility.ts';
export { readLane } from './options.ts';
export { planDueNotifications } from './planning.ts';
export { countRecipients, type Reach } from './reach.ts';
export { Refusal } from './refusal.ts';
export { checkSegmentRules, fieldOverLimit, joinRules, referToSegments, rulesOf } from './segments.ts';
export * from './send.ts';
export { readPlatforms } from './target.ts';
