/** The fit: small steps on an adapter, towards the task's rows and towards the base on general material. */
import { range, sum } from '../common/numbers';
import { drawingOrder } from '../data/sample';
import { byLayer, type AdapterLayer, type Trainer, type TrainingExample } from '../requests/trainer';
import { Adam } from './adam';
import type { Lesson, Lessons } from './material';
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

async function examplesOf(workshop: Workshop, before: Scored, lessons: Lesson[]): Promise<TrainingExample[]> {
  const examples = lessons.map(({ request }): TrainingExample => ({ request, weight: 1 }));
  for (const [position, stage] of (['base', 'tuned'] as const).entries()) {
    const places = [...lessons.keys()].filter((place) => lessons[place]!.teacher?.stage === stage);
    const asked = places.map((place) => lessons[place]!.teacher!.request);
    const expected = await expectationsOf(workshop, before, position, asked);
    places.forEach((place, at) => (examples[place]!.expected = expected[at]));
  }
  return examples;
}

/** Each pass through the examples has its own order. It follows from the step alone, so a fit goes on as it would have. */
function drawn(all: TrainingExample[], step: number, { examples, weight }: typeof RECIPE.task): TrainingExample[] {
  return range(all.length > 0 ? examples : 0).map((place) => {
    const turn = step * examples + place;
    const order = drawingOrder(range(all.length), Math.floor(turn / all.length));
    return { ...all[order[turn % all.length]!]!, weight: weight / examples };
  });
}

export interface Snapshot {
  steps: number;
  layers: AdapterLayer[];
  factors: Float32Array;
}

/** `before` has the base and the fine-tune. The trainer is closed whenever this yields, which leaves room to score. */
export async function* fit(workshop: Workshop, before: Scored, lessons: Lessons): AsyncGenerator<Snapshot> {
  const { platform, signal, listener } = workshop;
  const { getEncoding, putEncoding } = platform.responses;
  const teacher = await keyAt(before, BASE);
  const keyOf = (part: string | number): Promise<string> => keyAt(before, TUNED, 'fit', teacher, RECIPE, lessons, part);
  const [task, general] = [
    await examplesOf(workshop, before, lessons.task),
    await examplesOf(workshop, before, lessons.general),
  ];
  const stored = await getEncoding(await keyOf('state'));
  let adam = stored && new Adam(stored.slice());

  async function fitUpTo(trainer: Trainer, steps: number): Promise<Float32Array<ArrayBuffer>> {
    const own = (adam = adam && adam.steps <= steps ? adam : Adam.from(trainer.factors));
    const [rates, key] = [ratesFor(trainer), await keyOf('state')];
    try {
      for (let savedAt = performance.now(); own.steps < steps;) {
        signal.throwIfAborted();
        listener.onWork(`Fitting: step ${own.steps + 1}`, 1 - (steps - own.steps) / RECIPE.roundSteps);
        const examples = [...drawn(task, own.steps, RECIPE.task), ...drawn(general, own.steps, RECIPE.general)];
        const { gradient } = await trainer.gradient(own.factors.slice(), examples);
        own.step(gradient, rates, 1 / (1 + own.steps / RECIPE.halvingSteps));
        if (performance.now() - savedAt < SAVE_MS) continue;
        await putEncoding(key, own.state);
        savedAt = performance.now();
      }
    } finally {
      await putEncoding(key, own.state);
    }
    const factors = own.factors.slice();
    await putEncoding(await keyOf(steps), factors);
    return factors;
  }

  for (const steps of range(RECIPE.mostRounds).map((round) => (round + 1) * RECIPE.roundSteps)) {
    const done = await getEncoding(await keyOf(steps));
    yield await withTrainer(workshop, before, TUNED, async (trainer) => ({
      steps,
      layers: trainer.layers,
      factors: done ?? (await fitUpTo(trainer, steps)),
    }));
  }
}
