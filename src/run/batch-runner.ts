/** Puts batches to an engine, and books what comes back: in the ledger, in the store and in the estimate. */
import { located } from '../common/errors';
import { stopwatch } from '../common/numbers';
import type { Engine, Images, Step } from '../requests/engine';
import type { Request } from '../requests/requests';
import type { RunParts } from './parts';
import type { Activity } from './progress';
import type { Batch } from './schedule';

export class Scorer {
  constructor(private readonly run: RunParts) {}

  /** By key. */
  missingIn(stage: number, task: number, batches: readonly Batch[]): Map<string, Request> {
    const { requests, probes } = this.run.plan.stages[stage]!.tasks[task]!;
    const keys = batches.flatMap(({ pieces }) => pieces.flatMap((piece) => piece.keys));
    const missing = keys.filter((key) => !this.run.ledger.isAnswered(stage, key));
    return new Map(missing.map((key) => [key, requests.get(key) ?? probes!.requests.get(key)!]));
  }

  /** `round` is by task. */
  async score(engine: Engine, stage: number, round: readonly Batch[][]): Promise<void> {
    for (const [task, batches] of round.entries()) {
      await located(`task "${this.run.plan.study.tasks[task]!.name}"`, async () => {
        for (const batch of batches) await this.scoreBatch(engine, stage, task, batch);
      });
    }
  }

  private imagesOf(task: number): Images | undefined {
    const { plan, store } = this.run;
    const source = plan.tasks[task]!.images;
    return (
      source && {
        read: (image) => source.read(image),
        sha256: (image) => source.sha256(image),
        getEncoding: (key) => store.getEncoding(key),
        putEncoding: (key, encoding) => store.putEncoding(key, encoding),
      }
    );
  }

  private async scoreBatch(engine: Engine, stage: number, task: number, batch: Batch): Promise<void> {
    const { ledger, keeper, estimator, report, signal } = this.run;
    signal.throwIfAborted();
    const lap = stopwatch();
    const activity: Activity = { kind: 'score', stage, task, device: engine.device };
    const { modelKey } = ledger.storedAt(stage)!;
    // Another task may have had the same requests.
    const requests = this.missingIn(stage, task, [batch]);
    const keys = [...requests.keys()];
    let shareDone = 0;
    const onStep = async ({ finished, share }: Step): Promise<void> => {
      const responses = new Map(
        finished.map(({ index, response }) => [keys[index]!, { response, device: engine.device }]),
      );
      ledger.add(stage, responses);
      await keeper.keep(modelKey, responses);
      const seconds = lap();
      ledger.seconds[stage]!.tasks[task]! += seconds;
      estimator.recordWork(stage, task, batch.price * (share - shareDone), seconds);
      shareDone = share;
      report(activity);
      signal.throwIfAborted();
    };
    if (requests.size > 0) {
      report(activity);
      await engine.answer([...requests.values()], onStep, this.imagesOf(task));
    }
    if (batch.endsPart) ledger.closeSample(stage, task);
  }
}
