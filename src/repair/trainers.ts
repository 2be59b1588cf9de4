/** Opens a stage for training, on the best device that works, and asks teachers what they expect. */
import { isInputError } from '../common/errors';
import { sha256 } from '../common/hash';
import { range } from '../common/numbers';
import { isNotANumber } from '../engine/faults';
import type { Expectation, TrainedRequest, Trainer } from '../requests/trainer';
import type { PlannedModel } from '../run/plan';
import { hasWeights } from '../run/stages/source';
import { isPlainLora } from '../saving/saved-form';
import { modelKey } from '../store/responses';
import type { Scored, Workshop } from './workshop';

/** A teacher's answers are stored in batches of this many requests. */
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

/** Each list is stored after its length. */
function packed(all: readonly Expectation[][]): Float32Array<ArrayBuffer> {
  const ofToken = ({ tokens, shares }: Expectation): number[] => [tokens.length, ...tokens, ...shares];
  return Float32Array.from(all.flatMap((own) => [own.length, ...own.flatMap(ofToken)]));
}

function unpacked(values: Float32Array, requests: number): Expectation[][] {
  let end = 0;
  const next = (length: number): number[] => [...values.subarray(end, (end += length))];
  const ofToken = ([length] = next(1)): Expectation => ({ tokens: next(length!), shares: next(length!) });
  return range(requests).map(() => range(next(1)[0]!).map(() => ofToken()));
}

/** They are stored, so the next repair of the same base needs no teacher. */
export async function expectationsOf(
  workshop: Workshop,
  before: Scored,
  position: number,
  requests: readonly TrainedRequest[],
): Promise<Expectation[][]> {
  const { platform, signal, listener } = workshop;
  const batches = await Promise.all(
    range(Math.ceil(requests.length / REQUESTS_AT_ONCE)).map(async (batch) => {
      const own = requests.slice(batch * REQUESTS_AT_ONCE, (batch + 1) * REQUESTS_AT_ONCE);
      const key = await keyAt(before, position, 'expectations', own);
      return { own, key, values: await platform.responses.getEncoding(key) };
    }),
  );
  if (batches.some(({ values }) => !values)) {
    await withTrainer(workshop, before, position, async (trainer) => {
      for (const [done, batch] of batches.entries()) {
        if (batch.values) continue;
        signal.throwIfAborted();
        listener.onWork(`Taking down what ${before.plan.study.stages[position]!.name} expects`, done / batches.length);
        batch.values = packed(await trainer.expectations(batch.own));
        await platform.responses.putEncoding(batch.key, batch.values);
      }
    });
  }
  return batches.flatMap(({ own, values }) => unpacked(values!, own.length));
}
