/** Neighbouring stages mostly give the same replies, so one stage's reply is a draft for the next. */
import { range } from '../common/numbers';
import type { DraftedRequest } from '../requests/engine';
import type { Request } from '../requests/requests';
import { parentOf } from '../study/sequences';
import type { Plan } from './plan';

/** Gives each generation the reply of the nearest stage that has one. The stage that this one follows is the nearest. */
export function withDrafts({ study, stages }: Plan, stage: number, requests: Map<string, Request>): DraftedRequest[] {
  const parent = parentOf(study.stages, stage);
  const distanceTo = (other: number): number => (other === parent ? 0 : Math.abs(other - stage));
  const nearest = range(stages.length).sort((a, b) => distanceTo(a) - distanceTo(b));
  return Array.from(requests, ([key, request]) => {
    if (request.kind !== 'generation') return request;
    for (const other of nearest) {
      const draft = stages[other]!.responses.get(key)?.response;
      if (draft?.kind === 'generation') return { ...request, draft };
    }
    return request;
  });
}
