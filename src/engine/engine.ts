/** The engine for checkpoints as trainers save them: text and images in; log-probabilities, text and vectors out. */
import { InputError } from '../common/errors';
import type { Engine, Images, Precision, Step } from '../requests/engine';
import type { Request } from '../requests/requests';
import { modelOf } from '../models/architectures/architectures';
import type { Blueprint } from '../models/checkpoint';
import { embedTexts } from './embeddings';
import { generateAnswers } from './generations';
import { fitsExpanded, fusesAttention } from './onnx/decoder';
import { checkDevice } from './known-answer';
import { scoreRequests } from './likelihoods';
import type { Runtime } from './runtime/runtime';
import { ModelSession } from './session';
import { openEncoder } from './text/encoder';
import { answerWithImages, hasImage } from './vision/answers';
import { ImageEncoder } from './vision/encoder';
import { weightsOf } from './weights/recipe';
import type { ReadFile } from '../models/weights/weights';

type OnStep = (step: Step) => Promise<void>;

async function relay(steps: AsyncGenerator<Step>, onStep: OnStep): Promise<void> {
  for await (const step of steps) await onStep(step);
}

export async function openEngine(
  runtime: Runtime,
  blueprint: Blueprint,
  read: ReadFile,
  precision: Precision,
  onShare?: (share: number) => void,
): Promise<Engine> {
  const model = modelOf(blueprint.config);
  const plan = { model, headModule: blueprint.headModule, precision, weights: weightsOf(blueprint, read) };
  const isGraph = 'ort' in runtime;
  await checkDevice(
    runtime,
    precision,
    isGraph && fitsExpanded(runtime, plan),
    isGraph && fusesAttention(runtime, plan),
  );

  const encoder = await openEncoder(blueprint.tokenizer, read, model);
  const { tokenizer } = encoder;
  const session = await ModelSession.open(runtime, plan, onShare);
  const [{ vision }, { processor }] = [model, blueprint];
  const imageEncoder = vision && processor && new ImageEncoder(runtime, { ...plan, vision, processor });

  async function answer(requests: readonly Request[], onStep: OnStep, images?: Images): Promise<void> {
    const left = new Set(requests.keys());
    /** Takes those of a kind that no earlier call took. */
    async function answerSome<Kind extends Request>(
      isOfKind: (request: Request) => request is Kind,
      work: (some: Kind[], report: OnStep) => Promise<void>,
    ): Promise<void> {
      const done = requests.length - left.size;
      const places = [...left].filter((index) => isOfKind(requests[index]!));
      if (places.length === 0) return;
      for (const index of places) left.delete(index);
      await work(
        places.map((index) => requests[index] as Kind),
        ({ finished, share }) =>
          onStep({
            finished: finished.map(({ index, response }) => ({ index: places[index]!, response })),
            share: (done + share * places.length) / requests.length,
          }),
      );
    }

    await answerSome(hasImage, (some, report) => {
      if (!imageEncoder) throw new InputError('this model takes no images. Give the stage a vision-language model.');
      return answerWithImages({ vision, imageEncoder, encoder, session }, some, images!, report);
    });
    await answerSome(
      (request) => request.kind === 'likelihood' || request.kind === 'document',
      (some, report) => relay(scoreRequests(session, encoder.scoringTokenizer, some.map(encoder.request)), report),
    );
    await answerSome(
      (request) => request.kind === 'generation',
      (some, report) => {
        const questions = some.map((request) => ({ request, prompt: encoder.prompt(request) }));
        return relay(generateAnswers(session, tokenizer, questions), report);
      },
    );
    await answerSome(
      (request) => request.kind === 'embedding',
      (some, report) => {
        const texts = some.map(({ text }) => encoder.opening(text));
        return relay(embedTexts(session, texts), report);
      },
    );
  }

  async function close(): Promise<void> {
    await imageEncoder?.close();
    await session.close();
  }

  return { device: runtime.device, answer, close };
}
