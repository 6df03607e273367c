import type { Adjudication } from '@itemwise/schemas';

export function describeAdjudication(change: Adjudication): string {
  switch (change.action) {
    case 'change-key':
      return `Change the key of ${change.item} to ${change.key.join(', ') || 'no option'}`;
    case 'accept-answer':
      return `Also accept ${change.option} on ${change.item}`;
    case 'credit-everyone':
      return `Credit everyone on ${change.item}`;
    case 'drop-item':
      return `Drop ${change.item}`;
    case 'restore-item':
      return `Score ${change.item} again`;
    case 'withhold':
      return `Withhold the result of ${change.examinee}`;
    case 'reinstate':
      return `Reinstate the result of ${change.examinee}`;
  }
}
