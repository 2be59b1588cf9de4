/** The door of this folder. An engine takes text and images, and gives log-probabilities, text and vectors. */
import { InputError } from '../common/errors';
import { modelOf } from '../models/architectures/architectures';
import { recordDecoder } from '../models/architectures/net';
import type { Operation } from '../models/architectures/operations';
import type { Checkpoint } from '../models/checkpoint';
import type { ReadFile } from '../models/weights/weights';
import type { Engine, Images, OnStep, Precision } from '../requests/engine';
import { imageIn, type Request } from '../requests/requests';
import type { Plan } from './backend';
import { openExportEngine } from './exports/engine';
import { checkDevice } from './known-answer';
import { answerAll, embedAll, scoreAll } from './responses';
import type { Runtime } from './runtime/runtime';
import { ModelSession } from './session';
import { openEncoder } from './text/encoder';
import { answerWithImages, type ImageRequest } from './vision/answers';
import { imageEncoderOf } from './vision/encoder';
import { planOf } from './weights/adapters';

/** The requests of one group are batched together, and the groups are answered in this order. */
const GROUPS = ['image', 'likelihood', 'generation', 'embedding'] as const;

function groupOf(request: Request): (typeof GROUPS)[number] {
  if (imageIn(request) !== undefined) return 'image';
  return request.kind === 'document' ? 'likelihood' : request.kind;
}

export async function openEngine(
  runtime: Runtime,
  blueprint: Checkpoint['blueprint'],
  read: ReadFile,
  precision: Precision,
  onShare?: (share: number) => void,
): Promise<Engine> {
  if (blueprint.kind === 'export') return openExportEngine(await runtime.withOrt(), blueprint, read, onShare);
  const model = modelOf(blueprint.config);
  const planFor = (operations: Operation[]): Promise<Plan> => planOf(operations, blueprint, read, precision);
  const plan = await planFor(recordDecoder(model, blueprint.headModule));
  await checkDevice(runtime, precision, plan);

  const encoder = await openEncoder(blueprint.tokenizer, read, model);
  const session = await ModelSession.open(runtime, plan, onShare);
  const [{ vision }, { processor }] = [model, blueprint];
  const imageEncoder = vision && processor && imageEncoderOf(runtime, planFor, precision, vision, processor);

  async function answerGroup(group: Request[], onStep: OnStep, images?: Images): Promise<void> {
    if (groupOf(group[0]!) === 'image') {
      if (!imageEncoder) throw new InputError('this model takes no images. Give the stage a vision-language model.');
      return answerWithImages({ vision, imageEncoder, encoder, session }, group as ImageRequest[], images!, onStep);
    }
    if (group.every((request) => request.kind === 'generation')) {
      const questions = group.map((request) => ({ request, prompt: encoder.prompt(request) }));
      return answerAll(session, encoder.tokenizer, questions, onStep);
    }
    if (group.every((request) => request.kind === 'embedding')) {
      const texts = group.map(({ text }) => encoder.opening(text));
      return embedAll(session, texts, onStep);
    }
    const scoring = group.filter((request) => request.kind === 'likelihood' || request.kind === 'document');
    return scoreAll(session, encoder.scoringTokenizer, scoring.map(encoder.request), onStep);
  }

  async function answer(requests: readonly Request[], onStep: OnStep, images?: Images): Promise<void> {
    let done = 0;
    for (const name of GROUPS) {
      const places = [...requests.keys()].filter((index) => groupOf(requests[index]!) === name);
      if (places.length === 0) continue;
      const group = places.map((index) => requests[index]!);
      const report: OnStep = ({ finished, share }) =>
        onStep({
          finished: finished.map(({ index, response }) => ({ index: places[index]!, response })),
          share: (done + share * places.length) / requests.length,
        });
      await answerGroup(group, report, images);
      done += places.length;
    }
  }

  async function close(): Promise<void> {
    await imageEncoder?.close();
    await session.close();
  }

  return { device: runtime.device, answer, close };
}
