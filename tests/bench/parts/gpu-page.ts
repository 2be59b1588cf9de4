/** The half of gpu.ts that runs in Chromium: random models and tokens, in the shapes of the reference studies. */
import { modelOf } from '../../../src/models/architectures/architectures';
import { shapesOf } from '../../../src/models/architectures/shapes';
import { record, recordDecoder } from '../../../src/models/architectures/net';
import { ofKind } from '../../../src/models/architectures/operations';
import { FIRST_VECTOR } from '../../../src/engine/backend';
import { hasHardwareAdapter, webGpuRuntime } from '../../../src/engine/runtime/webgpu';
import { ofLength, type Progress } from '../../../src/engine/batching';
import { ModelSession } from '../../../src/engine/session';
import { range, scramble } from '../../../src/common/numbers';
import { noise, randomWeights } from '../../support/models/random-weights';

const llama = (layers: number, width: number, mlp: number, heads: number, keyHeads: number, vocabulary: number) => ({
  num_hidden_layers: layers,
  hidden_size: width,
  intermediate_size: mlp,
  num_attention_heads: heads,
  num_key_value_heads: keyHeads,
  vocab_size: vocabulary,
  max_position_embeddings: 8192,
  tie_word_embeddings: true,
});
const siglip = (layers: number, width: number, heads: number, side: number) => ({
  num_hidden_layers: layers,
  hidden_size: width,
  intermediate_size: 4 * width,
  num_attention_heads: heads,
  image_size: side,
  patch_size: 16,
});

/** SmolLM2-135M behind SmolVLM-256M's tower. A software adapter gets a toy, and an eighth of the items. */
const FULL = { text_config: llama(30, 576, 1536, 9, 3, 49152), vision_config: siglip(12, 768, 12, 512) };
const TOY = { text_config: llama(2, 32, 64, 2, 1, 512), vision_config: siglip(1, 32, 2, 128) };

/** Items of each work. The tokens drawn do not depend on the device, as long as these come first. */
const COMPARED = 4;

/** A later stage has a LoRA of this rank on every linear layer. Its size makes it change a few of the answers. */
const LORA = { rank: 8, size: 0.02 };
/** In tokens. The everyday suite has about this shape. */
const EVERYDAY = { shared: 24, own: 24, answer: 32 };
const EIGHT_SHOTS = { shared: 1200, own: 70, answer: 64 };

const counts = { dispatches: 0, uploaded: 0, readbacks: 0 };

function watch(prototype, method: string, count: (...parameters) => unknown) {
  const original = prototype[method];
  prototype[method] = function (...parameters) {
    count(...parameters);
    return original.apply(this, parameters);
  };
}

function startCounting() {
  watch(GPUComputePassEncoder.prototype, 'dispatchWorkgroups', () => counts.dispatches++);
  watch(GPUComputePassEncoder.prototype, 'dispatchWorkgroupsIndirect', () => counts.dispatches++);
  watch(
    GPUDevice.prototype,
    'createBuffer',
    ({ size, mappedAtCreation }) => (counts.uploaded += mappedAtCreation ? size : 0),
  );
  watch(GPUQueue.prototype, 'writeBuffer', (_buffer, _at, data, offset = 0, length = undefined) => {
    const unit = data.BYTES_PER_ELEMENT ?? 1;
    counts.uploaded += length === undefined ? data.byteLength - offset * unit : length * unit;
  });
  watch(GPUBuffer.prototype, 'mapAsync', () => counts.readbacks++);
}

function textsOf(vocabulary: number) {
  let drawn = 0;
  return (length: number) => range(length).map(() => scramble(++drawn) % vocabulary);
}

function generationsOf(text, items: number, { shared, own, answer }) {
  const opening = text(shared);
  return range(items).map(() => ofLength([...opening, ...text(own)], answer));
}

/** Each gives the steps of a run on so many items. */
function workloads({ vocabulary, vision }, session: ModelSession, tower, connector) {
  const text = textsOf(vocabulary);

  function choice(items: number, shots: number[], question: number, option: number) {
    const contexts = range(items).map(() => [...shots, ...text(question)]);
    return session.score(
      contexts.flatMap((context) =>
        range(4).map(() => ({ tokens: [...context, ...text(option)], firstScored: context.length })),
      ),
    );
  }

  async function* images(items: number) {
    const patches = noise(vision.tower.rowsOf() * 3 * vision.processor.patch.side ** 2, 0, 1);
    const [tokens, width] = [vision.connector.rowsOf(), vision.connector.width];
    const [vectors, questions] = [[], []];
    for (let image = 0; image < items / 4; image++) {
      const values = await connector.run(await tower.run(patches));
      const seen = range(tokens).map(
        (row) => FIRST_VECTOR - 1 + vectors.push(values.subarray(row * width).slice(0, width)),
      );
      questions.push(...range(4).map(() => ofLength([...seen, ...text(20)], 12)));
      yield;
    }
    yield* session.generate(questions, vectors);
  }

  const generation = (items: number) => session.generate(generationsOf(text, items, EIGHT_SHOTS));
  const perplexity = (items: number) => session.score(range(items).map(() => ({ tokens: text(600), firstScored: 1 })));
  return [
    { name: 'choice, no shots', items: 200, steps: (items: number) => choice(items, [], 21, 5) },
    { name: 'choice, 5 shots', items: 48, steps: (items: number) => choice(items, text(450), 52, 13) },
    { name: 'perplexity', items: 16, steps: perplexity },
    { name: 'generation, 8 shots', items: 32, steps: generation, generates: true },
    { name: 'images, 4 requests each', items: 32, steps: images, generates: true },
  ];
}

async function timed(steps: AsyncIterable<Progress | void>) {
  Object.assign(counts, { dispatches: 0, uploaded: 0, readbacks: 0 });
  const times = [performance.now()];
  const answers = [];
  for await (const step of steps) {
    times.push(performance.now());
    step?.completed.forEach((values, index) => (answers[index] = values));
  }
  const longestStep = Math.max(...times.slice(1).map((time, step) => time - times[step]));
  return { ...counts, milliseconds: times.at(-1) - times[0], longestStep, answers };
}

function decoderOf(precision, isFull: boolean) {
  const model = modelOf({ model_type: 'idefics3', scale_factor: 4, ...(isFull ? FULL : TOY) });
  const headModule = model.head.embedding;
  const weights = randomWeights(shapesOf(model, headModule));
  return { model, plan: { operations: recordDecoder(model, headModule), weights, precision } };
}

async function load(runtime, precision, isFull: boolean) {
  const { model, plan } = decoderOf(precision, isFull);
  const { weights } = plan;
  const session = await ModelSession.open(runtime, plan);
  const tower = await runtime.loadVisionPart({ operations: record(model.vision.tower.describe), weights, precision });
  const connector = await runtime.loadVisionPart({
    operations: record(model.vision.connector.describe),
    weights,
    precision,
  });
  return { works: workloads(model, session, tower, connector), parts: [session, tower, connector] };
}

/** What the first items of each work give: log-probabilities, or the tokens that were generated. */
async function answersOf(works) {
  const all = [];
  for (const { steps } of works) all.push((await timed(steps(COMPARED))).answers);
  return all;
}

/** For the device that WebGPU is compared with. */
export async function answersOn(runtime, precision) {
  const { works, parts } = await load(runtime, precision, true);
  const answers = await answersOf(works);
  for (const part of parts) await part.close();
  return answers;
}

async function countedRuntime() {
  const isHardware = await hasHardwareAdapter();
  // Passes that are sized by time would make a software adapter's counts depend on its load.
  const runtime = { ...(await webGpuRuntime()), ...(!isHardware && { passMilliseconds: undefined }) };
  startCounting();
  return { runtime, isHardware };
}

function loraFor(operations) {
  const { rank, size } = LORA;
  const layers = ofKind(operations, 'linear').filter(({ weight }) => weight.role === 'layer');
  return new Map(
    layers.map(({ weight: { name, shape } }, layer) => {
      const [outputs, inputs] = shape;
      const down = noise(inputs * rank, scramble(2 * layer), size / Math.sqrt(inputs));
      return [name, { rank, down, up: noise(outputs * rank, scramble(2 * layer + 1), size) }];
    }),
  );
}

/** The same generations at a first stage, and at a later one that has the first one's answers as drafts. */
export async function measureStages(precision, items: number) {
  const { runtime, isHardware } = await countedRuntime();
  const { model, plan } = decoderOf(precision, isHardware);
  async function stage(own, generations) {
    const session = await ModelSession.open(runtime, own);
    return timed(session.generate(generations)).finally(() => session.close());
  }
  const generations = generationsOf(textsOf(model.vocabulary), items, EVERYDAY);
  const first = await stage(plan, generations);
  const drafted = generations.map((one, index) => ({ ...one, draft: first.answers[index] }));
  const later = await stage({ ...plan, adapters: loraFor(plan.operations) }, drafted);
  const unchanged = first.answers.filter((tokens, index) => `${tokens}` === `${later.answers[index]}`).length;
  return { items, unchanged, first, later };
}

export async function measure(precision, rounds: number) {
  const { runtime, isHardware } = await countedRuntime();
  const { works } = await load(runtime, precision, isHardware);
  const start = performance.now();
  const answers = isHardware ? await answersOf(works) : [];
  const coldMilliseconds = performance.now() - start;

  const measured = [];
  for (const [index, { name, generates, items: all, steps }] of works.entries()) {
    const items = isHardware ? all : all / 8;
    // The first run may still compile shaders, and finds the length of a pass.
    const first = isHardware ? await timed(steps(items)) : undefined;
    const runs = [];
    for (let round = 0; round < (isHardware ? rounds : 1); round++) runs.push(await timed(steps(items)));
    measured.push({ name, generates, items, first, runs, answers: answers[index] });
  }
  return { adapter: runtime.device.detail, isHardware, coldMilliseconds, works: measured };
}
