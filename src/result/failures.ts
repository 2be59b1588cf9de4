/** Items that could not be put to the model, as when an image is broken. */
import type { Response } from '../requests/requests';
import type { Result } from './result';

export function failureIn(responses: readonly Response[]): string | undefined {
  for (const response of responses) if (response.kind === 'failure') return response.reason;
  return undefined;
}

/** By task: the reason, by the item's position. */
export function failuresOf({ tasks, responses }: Pick<Result, 'tasks' | 'responses'>): Map<number, string>[] {
  return tasks.map((_, task) => {
    const reasons = new Map<number, string>();
    for (const row of responses) {
      row[task]!.forEach((answered, item) => {
        const reason = answered ? failureIn(answered) : undefined;
        if (reason !== undefined && !reasons.has(item)) reasons.set(item, reason);
      });
    }
    return reasons;
  });
}
