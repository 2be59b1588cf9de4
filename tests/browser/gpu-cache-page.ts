/** The half of gpu-cache.test.ts that runs on either device. */
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { shapesOf } from '../../src/models/architectures/shapes';
import { FIRST_VECTOR } from '../../src/engine/backend';
import { ofLength } from '../../src/engine/batching';
import { webGpuRuntime } from '../../src/engine/runtime/webgpu';
import { ModelSession } from '../../src/engine/session';
import { range, scramble } from '../../src/common/numbers';
import { collect, hybridPlan, textOf } from '../support/models/hybrids';
import { noise, randomWeights } from '../support/models/random-weights';

const model = modelOf({
  model_type: 'llama',
  num_hidden_layers: 2,
  hidden_size: 32,
  intermediate_size: 32,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  head_dim: 16,
  vocab_size: 64,
});

/** Long branches that end at different times leave many unused columns, between those that are still in use. */
export async function answers(runtime) {
  let drawn = 0;
  const text = (length: number) => range(length).map(() => scramble(++drawn) % model.vocabulary);
  const [shots, headModule] = [text(20), model.head.module];
  const plan = {
    operations: recordDecoder(model),
    precision: 'q8',
    weights: randomWeights(shapesOf(model, headModule)),
  };
  const session = await ModelSession.open(runtime, plan);
  const sequences = [90, 7, 75, 40].map((length) => ({ tokens: [...shots, ...text(length)], firstScored: 20 }));
  const generations = range(5).map((index) => ({
    prompt: [...shots, FIRST_VECTOR + (index % 2), ...text(70 - 9 * index)],
    maxTokens: 2 + 2 * index,
    isFinished: ({ length }) => length === 2 + 2 * index,
  }));
  const vectors = [noise(32, 0, 1), noise(32, 32, 1)];
  const found = {
    logProbs: await collect(session.score(sequences)),
    tokens: await collect(session.generate(generations, vectors)),
    states: await collect(session.meanStates([text(70), text(3)])),
  };
  await session.close();
  return found;
}

/** Passes are short, so that every layer reads its cache. */
export async function hybridAnswers(type: string, runtime) {
  const limits = { passTokens: 16, passMilliseconds: undefined };
  const session = await ModelSession.open(
    { ...(runtime ?? (await webGpuRuntime())), ...limits },
    hybridPlan(type, 'q8'),
  );
  const texts = [9, 2, 12].map((length, seed) => [...textOf(12, 0), ...textOf(length, 1 + seed)]);
  const found = {
    logProbs: await collect(session.score(texts.map((tokens) => ({ tokens, firstScored: 1 })))),
    tokens: await collect(session.generate(texts.map((prompt) => ofLength(prompt, 3)))),
  };
  await session.close();
  return found;
}

/** Also tells, for each move of the cache's columns, whether it stayed within the same room. */
export async function onWebGpu() {
  const staysInRoom = new Set<boolean>();
  const { createBindGroup } = GPUDevice.prototype;
  const { setPipeline } = GPUComputePassEncoder.prototype;
  let isGathering = false;
  GPUComputePassEncoder.prototype.setPipeline = function (pipeline) {
    isGathering = pipeline.label === 'GatherColumns';
    return setPipeline.call(this, pipeline);
  };
  GPUDevice.prototype.createBindGroup = function (group) {
    const sizes = group.entries.map(({ resource }) => resource.buffer.size);
    if (isGathering) staysInRoom.add(sizes[1] === sizes[3]);
    isGathering = false;
    return createBindGroup.call(this, group);
  };
  const runtime = { ...(await webGpuRuntime()), passTokens: 48, passMilliseconds: undefined, answersAtOnce: 3 };
  return { found: await answers(runtime), staysInRoom: [...staysInRoom].sort() };
}
