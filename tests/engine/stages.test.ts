/** One stage after another on the same kernels. */
import { expect, test } from 'vitest';
import { nodePlatform } from '../../src/cli/node-platform';
import { Machine } from '../../src/engine/wasm/machine';
import { openEngine } from '../../src/engine/engine';
import { wasmRuntime } from '../../src/engine/runtime/runtime';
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
];
const { sources } = await nodePlatform({ cache: scratch() });
const checkpoints = (await Promise.all(openStages({ stages }, sources, new Map()))).map((one) => one.checkpoint);

async function answer(machine, stage: number, precision = 'q8') {
  const { blueprint, read } = checkpoints[stage];
  const starts = new Set();
  const counted = (file, start, end) => (
    file === blueprint.tensors.get(`${ADAPTED}.weight`).of?.[0].file && starts.add(start),
    read(file, start, end)
  );
  // The known answer is a net too, and would empty the cache of matrices.
  const runtime = { ...wasmRuntime(machine), passedChecks: { has: () => true } };
  const engine = await openEngine(runtime, blueprint, counted, precision);
  const responses = await responsesTo(engine, REQUESTS);
  await engine.close();
  const matrices = [...blueprint.tensors].filter(([, { shape }]) => shape.length === 2);
  return {
    responses,
    read: matrices.filter(([, one]) => starts.has((one.of?.[0] ?? one).start)).map(([name]) => name),
  };
}

test("an adapter's stage reads only the matrices that it changes", async () => {
  const machine = new Machine();
  expect((await answer(machine, 1)).read.length).toBeGreaterThan(10);
  await answer(machine, 0);
  expect((await answer(machine, 1)).read).toEqual([`${ADAPTED}.weight`]);
});

test('what ran before changes no response, and later stages take no more memory', async () => {
  const turns = [[0], [1], [2], [0], [0, 'q4'], [1, 'f32'], [2], [1]];
  const alone = [];
  for (const turn of turns) alone.push((await answer(new Machine(), ...turn)).responses);
  expect(new Set(alone.map((responses) => JSON.stringify(responses))).size).toBe(5);

  const [machine, tops] = [new Machine(), []];
  for (let round = 0; round < 10; round++) {
    for (const [index, turn] of turns.entries())
      expect((await answer(machine, ...turn)).responses).toEqual(alone[index]);
    tops.push(machine.heap.top);
  }
  expect(tops.at(-1)).toBe(tops[2]);
});
