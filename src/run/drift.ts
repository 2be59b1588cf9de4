/**
 * A drift task's rows ask for a reply. Only the first stage gives it, and every stage is then scored on how likely it
 * finds that reply. So the task's real requests are known only once the first stage has answered.
 */
import { fullRequests } from '../benchmarks/prompts';
import type { Chat, Request, Response } from '../requests/requests';
import { requestKey, type StoredResponse } from '../store/responses';
import { isDrift, type Study } from '../study/study';
import type { PreparedTask } from '../tasks/tasks';
import type { PreparedStage } from './stages/prompting';

/** Until a reply is there, this stands in for it, so that the work can be estimated. It is never scored. */
const STAND_IN = 'to come '.repeat(25);

/** The first stage's tasks, with all work taken out but the replies. Each task keeps its position. */
export function replyTasks({ tasks }: Study, first: PreparedStage): PreparedTask[] {
  const nothing = { items: [], keys: [], order: [], requests: new Map(), images: undefined };
  return first.tasks.map((task, position) => ({
    ...task,
    ...(!isDrift(tasks[position]!) && nothing),
    probes: undefined,
  }));
}

async function scoringReplies(asking: PreparedTask, given: readonly (Response | undefined)[]): Promise<PreparedTask> {
  const replies = given.map((response) => (response?.kind === 'generation' ? response.text : undefined));
  // An item whose reply a server refused is left out.
  const failures = new Map(asking.failures);
  given.forEach((response, item) => response?.kind === 'failure' && failures.set(item, response.reason));
  const items = asking.items.map((item, position) => {
    const [{ context, chat }, reply] = [item.requests[0] as { context: string; chat?: Chat }, replies[position]];
    // An empty reply has no token but its end.
    const ending = reply === '' && { addsEos: true };
    const request: Request = {
      kind: 'likelihood',
      context,
      continuations: [reply ?? STAND_IN],
      isReply: true,
      ...ending,
      ...(chat && { chat }),
    };
    return { ...item, requests: [request], target: { kind: 'reply' as const, answers: [reply?.trim() ?? ''] } };
  });
  const requests = items.flatMap((item) => fullRequests(item, asking.preambles));
  const keys = await Promise.all(requests.map(requestKey));
  return {
    ...asking,
    asking,
    items,
    failures,
    keys: keys.map((key) => [key]),
    requests: new Map(keys.map((key, item) => [key, requests[item]!])),
  };
}

/** Gives every stage's drift tasks the replies that `first` has so far. Returns whether it has them all. */
export async function takeReplies(
  { tasks }: Study,
  stages: readonly PreparedStage[],
  first: PreparedStage & { responses: ReadonlyMap<string, StoredResponse> },
): Promise<boolean> {
  let hasAll = true;
  for (const task of [...tasks.keys()].filter((position) => isDrift(tasks[position]!))) {
    const responses = first.tasks[task]!.keys.map(([key]) => first.responses.get(key!)?.response);
    hasAll &&= !responses.includes(undefined);
    // Stages with the same prompts go on sharing one object.
    const made = new Map<PreparedTask, PreparedTask>();
    for (const stage of stages) {
      const asking = stage.tasks[task]!.asking ?? stage.tasks[task]!;
      if (!made.has(asking)) made.set(asking, await scoringReplies(asking, responses));
      stage.tasks[task] = made.get(asking)!;
    }
  }
  return hasAll;
}
