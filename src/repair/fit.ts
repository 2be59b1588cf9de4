/** The fit: small steps on an adapter, towards the task's rows and towards the base on general material. */
import { range, sum } from '../common/numbers';
import { drawingOrder } from '../data/sample';
import {
  byLayer,
  type AdapterLayer,
  type TrainedRequest,
  type Trainer,
  type TrainingExample,
} from '../requests/trainer';
import { Adam } from '../common/adam';
import type { FitItem, FitItems } from './material';
import { RECIPE } from './recipe';
import { expectationsOf, keyAt, withTrainer } from './trainers';
import type { Scored, Workshop } from './workshop';

const SAVE_MS = 10_000;
const [BASE, TUNED] = [0, 1];

function ratesFor({ layers, factors }: Trainer): Float32Array {
  const rates = new Float32Array(factors.length);
  for (const side of ['down', 'up'] as const) {
    const parts = Array.from(byLayer(layers, factors).values(), (own) => own[side]);
    const squares = sum(parts.map((part) => part.reduce((total, value) => total + value * value, 0)));
    const size = Math.sqrt(squares / sum(parts.map(({ length }) => length)));
    for (const own of byLayer(layers, rates).values())
      own[side].fill(RECIPE.rate * Math.max(size, side === 'up' ? RECIPE.leastUp * Math.sqrt(4 / own.rank) : 0));
  }
  return rates;
}

/** Each pass through the items has its own order. It follows from the step alone, so a fit goes on as it would have. */
function itemsAt(fitItems: FitItems, step: number): (FitItem & { weight: number })[] {
  return (['task', 'general'] as const).flatMap((side) => {
    const [all, { examples, weight }] = [fitItems[side], RECIPE[side]];
    return range(all.length > 0 ? examples : 0).map((place) => {
      const turn = step * examples + place;
      const order = drawingOrder(range(all.length), Math.floor(turn / all.length));
      return { ...all[order[turn % all.length]!]!, weight: weight / examples };
    });
  });
}

/** The examples of each step of the round that ends after so many `steps`. */
async function examplesOf(
  workshop: Workshop,
  before: Scored,
  fitItems: FitItems,
  steps: number,
): Promise<TrainingExample[][]> {
  const round = range(RECIPE.roundSteps).map((within) => itemsAt(fitItems, steps - RECIPE.roundSteps + within));
  const askedOf = (stage: string): TrainedRequest[] =>
    round.flat().flatMap(({ teacher }) => (teacher?.stage === stage ? teacher.request : []));
  const expected = {
    base: await expectationsOf(workshop, before, BASE, askedOf('base')),
    tuned: await expectationsOf(workshop, before, TUNED, askedOf('tuned')),
  };
  return round.map((own) =>
    own.map(({ request, weight, teacher }) => ({
      request,
      weight,
      expected: teacher && expected[teacher.stage].get(teacher.request),
    })),
  );
}

export interface Snapshot {
  steps: number;
  layers: AdapterLayer[];
  start: Float32Array;
  factors: Float32Array;
  isHalfway?: boolean;
}

/** Half of a fit undoes most of what the whole does, and adds only a quarter of its noise to the task's loss. */
export const halfway = (whole: Snapshot): Snapshot => ({
  ...whole,
  factors: whole.factors.map((value, at) => (value + whole.start[at]!) / 2),
  isHalfway: true,
});

/**
 * The stages of `before` are the base and the fine-tune, and the fit starts from its last. The trainer is closed
 * whenever this yields, which leaves room to score.
 */
export async function* fit(workshop: Workshop, before: Scored, fitItems: FitItems): AsyncGenerator<Snapshot> {
  const { platform, signal, listener } = workshop;
  const { getEncoding, putEncoding } = platform.responses;
  const student = before.plan.stages.length - 1;
  const fitKey = await keyAt(
    before,
    student,
    'fit',
    await keyAt(before, BASE),
    await keyAt(before, TUNED),
    RECIPE,
    fitItems,
  );

  /** Each round stores the optimizer under its own key, and starts from the one before. */
  async function fitRound(trainer: Trainer, adam: Adam, round: TrainingExample[][], steps: number): Promise<void> {
    const rates = ratesFor(trainer);
    const save = (): Promise<void> => putEncoding(`${fitKey}-${steps}`, adam.state);
    try {
      for (let savedAt = performance.now(); adam.steps < steps;) {
        signal.throwIfAborted();
        const within = adam.steps % RECIPE.roundSteps;
        listener.onWork(`Fitting: step ${adam.steps + 1} of ${steps}`, within / RECIPE.roundSteps);
        const { gradient } = await trainer.gradient(adam.factors.slice(), round[within]!);
        adam.step(gradient, rates, Math.min((within + 1) / RECIPE.warmUpSteps, 1 - within / RECIPE.roundSteps));
        if (performance.now() - savedAt < SAVE_MS) continue;
        await save();
        savedAt = performance.now();
      }
    } finally {
      await save();
    }
  }

  let adam: Adam | undefined;
  for (const steps of range(RECIPE.mostRounds).map((round) => (round + 1) * RECIPE.roundSteps)) {
    const stored = await getEncoding(`${fitKey}-${steps}`);
    if (stored) adam = new Adam(stored.slice());
    const round = adam?.steps === steps ? undefined : await examplesOf(workshop, before, fitItems, steps);
    yield await withTrainer(workshop, before, student, async (trainer) => {
      adam ??= Adam.from(trainer.factors);
      if (round) await fitRound(trainer, adam, round, steps);
      return { steps, layers: trainer.layers, start: trainer.factors, factors: adam.factors };
    });
  }
}
