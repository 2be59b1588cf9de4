/** Opens a stage for training, on the best device that works, and asks teachers what they expect. */
import { isInputError } from '../common/errors';
import { sha256 } from '../common/hash';
import { isNotANumber } from '../engine/faults';
import type { Expectation, TrainedRequest, Trainer } from '../requests/trainer';
import type { PlannedModel } from '../run/plan';
import { hasWeights } from '../run/stages/source';
import { isPlainLora } from '../saving/saved-form';
import { modelKey } from '../store/responses';
import type { Scored, Workshop } from './workshop';

const REQUESTS_AT_ONCE = 16;

/** `work` may be begun again on another device, so it must go on from what it has stored. */
export async function withTrainer<T>(
  { platform, signal, listener }: Workshop,
  { plan }: Scored,
  position: number,
  work: (trainer: Trainer) => Promise<T>,
): Promise<T> {
  const [stage, { name }] = [plan.stages[position] as PlannedModel, plan.study.stages[position]!];
  const [{ checkpoint }, { precision }, { passedChecks }] = [stage, plan.study, plan.devices];
  const isOnTop = !(hasWeights(stage) && isPlainLora(stage));
  for (;;) {
    const { device } = plan.devices.choose(name, stage);
    try {
      const trainer = await platform.openTrainer({ device, checkpoint, precision, passedChecks, signal, isOnTop });
      return await work(trainer).finally(() => trainer.close().catch(() => undefined));
    } catch (error) {
      if (signal.aborted || isInputError(error) || isNotANumber(error)) throw error;
      listener.onNotice(plan.devices.recover(name, stage, device, error));
    }
  }
}

/** A key for the cache, of something that was computed from this stage. */
export async function keyAt({ plan }: Scored, position: number, ...parts: unknown[]): Promise<string> {
  const model = await modelKey(plan.stages[position]!.identity!.fingerprint, plan.study.precision);
  return sha256(JSON.stringify([model, parts]));
}

/** Each token's two lists are stored after their length. */
const packed = (expected: readonly Expectation[]): Float32Array<ArrayBuffer> =>
  Float32Array.from(expected.flatMap(({ tokens, shares }) => [tokens.length, ...tokens, ...shares]));

function unpacked(values: Float32Array): Expectation[] {
  const expected: Expectation[] = [];
  let end = 0;
  const next = (length: number): number[] => [...values.subarray(end, (end += length))];
  while (end < values.length) {
    const [length] = next(1);
    expected.push({ tokens: next(length!), shares: next(length!) });
  }
  return expected;
}

/** They are stored, so the next repair on the same base needs no teacher. */
export async function expectationsOf(
  workshop: Workshop,
  before: Scored,
  position: number,
  requests: readonly TrainedRequest[],
): Promise<Map<TrainedRequest, Expectation[]>> {
  const { platform, signal, listener } = workshop;
  const keyOf = (request: TrainedRequest): Promise<string> => keyAt(before, position, 'expectations', request);
  const [found, wanted] = [new Map<TrainedRequest, Expectation[]>(), [...new Set(requests)]];
  for (const request of wanted) {
    const stored = await platform.responses.getEncoding(await keyOf(request));
    if (stored) found.set(request, unpacked(stored));
  }
  if (found.size === wanted.length) return found;
  return withTrainer(workshop, before, position, async (trainer) => {
    while (found.size < wanted.length) {
      signal.throwIfAborted();
      listener.onWork(`Asking what ${before.plan.study.stages[position]!.name} expects`, found.size / wanted.length);
      const batch = wanted.filter((request) => !found.has(request)).slice(0, REQUESTS_AT_ONCE);
      for (const [place, expected] of (await trainer.expectations(batch)).entries()) {
        found.set(batch[place]!, expected);
        await platform.responses.putEncoding(await keyOf(batch[place]!), packed(expected));
      }
    }
    return found;
  });
}
