/**
 * A model can learn to think although its template knows nothing of thoughts. Only its reply shows that, so such a
 * request is asked again with room for a thought. Each asking is stored under its own key, and the second is scored.
 */
import type { Request, Response } from '../requests/requests';
import { thoughtIn } from '../requests/thoughts';
import { requestKey, type ResponseStore, type StoredResponse } from '../store/responses';
import type { PreparedTask } from '../tasks/tasks';

/** The request to ask in place of the one with this key. Undefined if the response stands. */
export function secondAsking(task: PreparedTask, key: string, response: Response): Request | undefined {
  if (response.kind !== 'generation' || !(response.opensThought || thoughtIn(response.text, ''))) return undefined;
  return task.withRoomToThink?.(task.requests.get(key)!);
}

/** The stored responses that stand, by the keys of the task's own requests. */
export async function storedAnswers(
  store: Pick<ResponseStore, 'get'>,
  model: string,
  tasks: readonly PreparedTask[],
  keys: readonly string[],
): Promise<(StoredResponse | undefined)[]> {
  const found = await store.get(model, keys);
  const again = new Map<number, string>();
  for (const [place, key] of keys.entries()) {
    const [stored, task] = [found[place], tasks.find(({ requests }) => requests.has(key))];
    const request = stored && task && secondAsking(task, key, stored.response);
    if (request) again.set(place, await requestKey(request));
  }
  if (again.size === 0) return found;
  const answers = await store.get(model, [...again.values()]);
  [...again.keys()].forEach((place, index) => (found[place] = answers[index]));
  return found;
}
