/** The responses that the store has for a stage. */
import { sha256 } from '../common/hash';
import type { Request } from '../requests/requests';
import { modelKey, type ResponseStore, type StoredResponse } from '../store/responses';
import type { Study } from '../study/study';
import { identifyStage, type StageIdentity } from './stages/identity';
import type { OpenStage } from './stages/stages';
import type { PreparedTask } from '../tasks/tasks';

export interface StoredWork {
  identity: StageIdentity;
  modelKey: string;
  /** By request key. */
  responses: Map<string, StoredResponse>;
}

/** The first stage also gives the vectors of task similarity. */
export function requestsAt(stage: number, { requests, probes }: PreparedTask): Map<string, Request> {
  return stage === 0 && probes ? new Map([...requests, ...probes.requests]) : requests;
}

/** Tokens that a stage takes from an earlier one decide its responses as its own files do. */
async function identityOf({ recipe, checkpoint }: OpenStage): Promise<StageIdentity> {
  const [identity, { shared }] = [await identifyStage(recipe), checkpoint.blueprint.tokenizer];
  return shared ? { ...identity, fingerprint: await sha256(JSON.stringify([identity.fingerprint, shared])) } : identity;
}

/** What is `known` already is not read again. */
export async function findStoredWork(
  stage: OpenStage,
  { study, tasks }: { study: Study; tasks: readonly PreparedTask[] },
  store: ResponseStore,
  known?: StoredWork,
): Promise<StoredWork> {
  const identity = known?.identity ?? (await identityOf(stage));
  const key = await modelKey(identity.fingerprint, study.precision);
  const keys = tasks.flatMap((task) => [...requestsAt(0, task).keys()]).filter((key) => !known?.responses.has(key));
  const found = await store.get(key, keys);
  const responses = new Map(known?.responses);
  found.forEach((response, index) => response && responses.set(keys[index]!, response));
  return { identity, modelKey: key, responses };
}
