/** One stage after another on the same device. */
import { describe, expect, test } from 'vitest';
import { nodePlatform } from '../../src/cli/node-platform';
import { fastestMachine } from '../../src/engine/wasm/machine';
import { openEngine } from '../../src/engine/engine';
import { wasmRuntime } from '../../src/engine/runtime/runtime';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { withSharedBases } from '../../src/run/stages/shared-bases';
import { openStages } from '../../src/run/stages/stages';
import { copyModel, editWeights, modelPath } from '../support/models/checkpoints';
import { responsesTo } from '../support/models/engines';
import { scratch } from '../support/paths';
import { randomTensors } from '../support/models/random-tensors';
import { readJson, write } from '../support/studies';

const REQUESTS = [
  { kind: 'document', text: 'The ferry crosses the sea twice a day.', window: 8 },
  { kind: 'generation', context: 'The ferry', stops: [], maxTokens: 5 },
];
const ADAPTED = 'model.layers.0.mlp.up_proj';

const base = modelPath('tied-bf16');
const { hidden_size: columns, intermediate_size: rows } = readJson(`${base}/config.json`);
const adapter = scratch();
write('adapter_config.json', { peft_type: 'LORA', r: 2, lora_alpha: 64 }, adapter);
const factors = [
  [`${ADAPTED}.lora_A.weight`, [2, columns]],
  [`${ADAPTED}.lora_B.weight`, [rows, 2]],
];
write('adapter_model.safetensors', randomTensors(factors), adapter);
// Its tensors lie where the base's do, so only the file tells them apart.
const other = editWeights(copyModel('tied-bf16'), (header, data) =>
  data.fill(0, ...header[`${ADAPTED}.weight`].data_offsets),
);
const stages = [
  { name: 'base', model: base },
  { name: 'adapted', model: base, adapters: [adapter] },
  { name: 'other', model: other },
  { name: 'a trace', merge: { method: 'linear', of: ['base', 'adapted'], weight: 1e-4 } },
  { name: 'twice', model: base, adapters: [adapter, adapter] },
];
const { sources } = await nodePlatform({ cache: scratch() });
const opened = withSharedBases(await Promise.all(openStages({ stages }, sources, new Map())));

async function answer(device, stage: number, precision = 'q8') {
  const { blueprint, read } = opened[stage].checkpoint;
  const baseFile = blueprint.tensors.get('model.embed_tokens.weight').file;
  let baseBytes = 0;
  const counted = (file, start, end) => ((baseBytes += file === baseFile ? end - start : 0), read(file, start, end));
  // The known answer is a model too, and would take the place of the one that is kept.
  const engine = await openEngine({ ...device, passedChecks: { has: () => true } }, blueprint, counted, precision);
  const responses = await responsesTo(engine, REQUESTS);
  await engine.close();
  return { responses, baseBytes };
}

const native = await nodeRuntime('native');
const DEVICES = [
  ['WASM', wasmRuntime(fastestMachine()), 'q8'],
  ['the native runtime', native, 'q8'],
  ['a native session that holds its weights', { ...native, dequantizedBytes: 0 }, 'q4'],
];

describe.each(DEVICES)('on %s', (_, device, precision) => {
  test('the matrices of a base are read once for all its adapters and their merges', async () => {
    await answer(device, 2, precision);
    const { baseBytes: whole } = await answer(device, 0, precision);
    const later = [];
    for (const stage of [1, 3, 4, 0]) later.push((await answer(device, stage, precision)).baseBytes);
    // A new session without matrices reads the norms again.
    expect(Math.max(...later)).toBeLessThan(whole / 50);
  });

  test('the stages share their quantization error, so a trace of an adapter moves a score by a trace', async () => {
    const scores = [];
    for (const stage of [0, 1, 3]) scores.push((await answer(device, stage, precision)).responses[0].texts[0].logProbs);
    const [whole, trace] = [1, 2].map((at) =>
      Math.max(...scores[at].map((one, token) => Math.abs(one - scores[0][token]))),
    );
    expect(whole).toBeGreaterThan(0.01);
    expect(trace).toBeLessThan(whole / 100);
  });

  test('what ran before changes no response', async () => {
    const alone = [];
    for (const stage of stages.keys()) {
      await answer(device, 2, 'f32');
      alone.push((await answer(device, stage, precision)).responses);
    }
    for (const stage of [0, 1, 4, 3, 0, 2, 1, 0]) {
      expect((await answer(device, stage, precision)).responses).toEqual(alone[stage]);
    }
  });
});

test('later stages take no more of the kernels’ memory, at any precision', async () => {
  const turns = [[0], [1], [2], [0], [0, 'q4'], [1, 'f32'], [2], [1]];
  const alone = [];
  for (const turn of turns) alone.push((await answer(wasmRuntime(fastestMachine()), ...turn)).responses);
  expect(new Set(alone.map((responses) => JSON.stringify(responses))).size).toBe(5);

  const [machine, tops] = [fastestMachine(), []];
  for (let round = 0; round < 10; round++) {
    for (const [index, turn] of turns.entries())
      expect((await answer(wasmRuntime(machine), ...turn)).responses).toEqual(alone[index]);
    tops.push(machine.heap.top);
  }
  expect(tops.at(-1)).toBe(tops[2]);
});
