/** Trains a run's stages one after another, by its method. It knows no test items. */
import { similarityOf, type TaskVectors } from '../metrics/similarity';
import { batchesOf } from './course';
import { penaltyOf, stiffnessOf } from './penalty';
import type { Pupil } from './pupil';
import { routerAmong } from './router';
import { isRegularised, watchedTasks, type Settings, type TaskName } from './settings';
import { branchAndMerge, tune, type Tuned, type Tuning } from './tuning';
import { newAdapter } from './weights';
import { Random } from './world/random';
import type { Scene } from './world/scene';

/** A model picks the factors that answer a question. With an adapter for each task, it also says whose they are. */
export type Model = (scene: Scene, question: string) => { factors: Float32Array; task?: TaskName };

/** What a stage knows of an older task. */
export interface OldTask {
  name: TaskName;
  /** It is taken once, when the next stage begins. */
  importance: Float32Array;
  similarity?: number;
}

export interface Stage {
  /** The base is stage 0. */
  number: number;
  start: Float32Array;
  /** It is empty if the stage trains an adapter of its own. */
  older: OldTask[];
}

export interface Trained extends Tuned {
  stage: Stage;
  model: Model;
}

async function similaritiesOf(pupil: Pupil, task: TaskName, older: readonly TaskName[]): Promise<number[]> {
  const present: TaskVectors[] = [];
  for (const name of [...older, task]) present.push(await pupil.vectorsOf(name));
  return older.map((_, old) => similarityOf(present.at(-1)!, present[old]!, present).similarity);
}

/** Gives every step of every stage. */
export async function* trainStages(pupil: Pupil, settings: Settings): AsyncGenerator<Trained> {
  const [{ layers }, { order, method, steps, rate, seed, strength }] = [pupil.learner, settings];
  const [importances, experts] = [new Map<TaskName, Float32Array>(), new Map<TaskName, Float32Array>()];
  const untrained = newAdapter(layers, new Random(seed, 'adapter'));
  let start = untrained;
  for (const [index, task] of order.entries()) {
    const learned = watchedTasks({ ...settings, order: order.slice(0, index) });
    const shared = method === 'expansion' ? [] : learned;
    for (const old of shared) if (!importances.has(old)) importances.set(old, await pupil.importance(start, old));
    const alike = method === 'similarity' && shared.length > 0 ? await similaritiesOf(pupil, task, shared) : [];
    const older = shared.map((name, old) => ({ name, importance: importances.get(name)!, similarity: alike[old] }));
    const stiffness = (): Float32Array =>
      stiffnessOf(
        [...importances.values()],
        older.map(({ similarity = 0 }) => similarity),
      );
    const penalty =
      isRegularised(method) && older.length > 0 ? penaltyOf(layers, start, stiffness(), strength) : undefined;

    const route = method === 'expansion' ? routerAmong([...learned, task]) : undefined;
    const modelWith =
      (factors: Float32Array): Model =>
      (scene, question) => {
        const chosen = route?.(scene, question);
        return {
          factors: !chosen || chosen === task ? factors : (experts.get(chosen) ?? pupil.untrained),
          task: chosen,
        };
      };

    const [stage, batchAt] = [{ number: index + 1, start, older }, batchesOf(settings, task, learned)];
    const gradientAt: Tuning['gradientAt'] = (factors, step) => pupil.gradient(factors, batchAt(step));
    const loop = method === 'merge' ? branchAndMerge : tune;
    for await (const tuned of loop(start, { gradientAt, penalty, steps, rate })) {
      experts.set(task, tuned.factors);
      yield { ...tuned, stage, model: modelWith(tuned.factors) };
    }
    start = route ? untrained : experts.get(task)!;
  }
}
