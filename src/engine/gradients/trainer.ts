/** The door of this folder. A trainer takes requests, and gives the gradient of their loss for an adapter. */
import { InputError } from '../../common/errors';
import { sum } from '../../common/numbers';
import { modelOf } from '../../models/architectures/architectures';
import { recordDecoder } from '../../models/architectures/net';
import type { Checkpoint } from '../../models/checkpoint';
import type { ReadFile } from '../../models/weights/weights';
import type { Precision } from '../../requests/engine';
import type { TrainedRequest, Trainer } from '../../requests/trainer';
import { checkGradients } from '../known-answer';
import type { Sequence } from '../packing';
import type { Runtime } from '../runtime/runtime';
import { openEncoder } from '../text/encoder';
import { planOf } from '../weights/adapters';
import { adapterToTrain } from './adapter';
import { MOST_TOKENS } from './mixers';
import { TrainingSession } from './session';

/** A sequence that is too long loses its end, but keeps this many scored tokens at the cost of its start. */
const LEAST_SCORED = 64;

function shortened({ tokens, firstScored }: Sequence): Sequence {
  const end = Math.min(tokens.length, Math.max(MOST_TOKENS, firstScored + LEAST_SCORED));
  const start = Math.max(0, end - MOST_TOKENS);
  return { tokens: tokens.slice(start, end), firstScored: firstScored - start };
}

/** With `isOnTop`, the model's own adapters are frozen into its weights, and a new one is trained. */
export async function openTrainer(
  runtime: Runtime,
  blueprint: Checkpoint['blueprint'],
  read: ReadFile,
  given: Precision,
  isOnTop: boolean,
): Promise<Trainer> {
  if (blueprint.kind === 'export') throw new InputError('an ONNX export cannot be trained. Use its safetensors.');
  // The adapter is for the model as it was saved, and must not learn to make up for the rounding to four bits.
  const precision = given === 'q4' ? 'q8' : given;
  const model = modelOf(blueprint.config);
  const plan = await planOf(recordDecoder(model, blueprint.headModule), blueprint, read, precision, !isOnTop);
  await checkGradients(runtime, precision);
  const encoder = await openEncoder(blueprint.tokenizer, read, model);
  const { layers, factors } = adapterToTrain(plan);
  const session = new TrainingSession(runtime, plan, layers);

  /** Of a long document, only the first window counts. */
  const sequencesOf = (request: TrainedRequest): Sequence[] =>
    encoder.request(request).texts.map(({ sequences }) => shortened(sequences[0]!));
  const scoredIn = ({ tokens, firstScored }: Sequence): number => tokens.length - firstScored;

  return {
    device: runtime.device,
    layers,
    factors,
    async expectations(requests) {
      const byRequest = requests.map(sequencesOf);
      const all = await session.expectations(factors, byRequest.flat());
      return byRequest.map(({ length }) => all.splice(0, length).flat());
    },
    gradient(current, examples) {
      const sequences = examples.flatMap(({ request, weight, expected }) => {
        const own = sequencesOf(request);
        const scored = sum(own.map(scoredIn));
        // A teacher with another tokenizer may have split the text otherwise. The text itself is then learned.
        const left = expected?.length === scored ? [...expected] : undefined;
        return own.map((one) => ({ ...one, weight: weight / scored, expected: left?.splice(0, scoredIn(one)) }));
      });
      return session.gradient(current, sequences);
    },
    close: () => session.close(),
  };
}
