import fc from 'fast-check';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/node-platform';
import { measure, valuesToMeasure } from '../../src/engine/weights/distance';
import { weightsOf } from '../../src/engine/weights/evaluator';
import { reportOf } from '../../src/report/report-of';
import { evaluate } from '../../src/run/evaluate';
import { planRun } from '../../src/run/plan';
import { openStages } from '../../src/run/stages/stages';
import { checkStudy } from '../../src/study/parse';
import { copyModel, copyOf, editWeights, modelPath } from '../support/models/checkpoints';
import { FIXTURES, scratch } from '../support/paths';
import { readJson } from '../support/studies';

const ROOT = join(FIXTURES, 'adapters');
const WEIGHTS = 'adapter_model.safetensors';
const model = modelPath('headless-f32');
const base = { name: 'base', model };
const on = (name: string, ...adapters: string[]) => ({ name, model, adapters });
const platformIn = (cache = scratch()) => nodePlatform({ folder: ROOT, cache, device: 'wasm' });

const { tasks } = readJson(join(ROOT, 'study.json'));
const studyOf = (stages: object[]) =>
  checkStudy({ precision: 'f32', stages, tasks: [{ ...tasks[0], limit: 1 }] }, 'study', BENCHMARK_NAMES);
const open = async (stages: object[]) =>
  Promise.all(openStages(studyOf(stages), (await platformIn()).sources, new Map()));
const twinsIn = (result) =>
  reportOf(result).warnings.flatMap((text) => /^Stages (.*) have identical/.exec(text)?.[1] ?? []);

const LORA = join(ROOT, 'lora');
const repacked = (adapter: string) =>
  editWeights(copyOf(adapter), (header) => (header.__metadata__.note = 'saved again'), WEIGHTS);

test('the factors give the distance that all the values give, between any stacks and linear merges', async () => {
  const stack = fc.array(fc.constantFrom('./lora', './rslora-patterns', './embedding', './mlx-lora'), {
    minLength: 1,
    maxLength: 3,
  });
  const share = fc.integer({ min: 1, max: 9 });
  const agree = fc.asyncProperty(stack, stack, share, async (a, b, tenths) => {
    const mix = { name: 'mix', merge: { method: 'linear', of: ['a', 'b'], weight: tenths / 10 } };
    const [first, ...others] = await open([on('a', ...a), on('b', ...b), mix, base]);
    for (const { assembly } of others) {
      const [quick, slow] = await Promise.all(
        [false, true].map((all) => measure(first.assembly, assembly, undefined, all)),
      );
      expect(quick.distance.byLayer).toEqual(
        slow.distance.byLayer.map(({ name, distance }) => ({ name, distance: expect.closeTo(distance, 5) })),
      );
    }
  });
  await fc.assert(agree, { numRuns: 8 });
});

test("an adapter's distance reads its own file once and nothing of the base, and is estimated so", async () => {
  const [plain, lora, dora] = await open([base, on('lora', './lora'), on('dora', './dora')]);
  const reads = lora.checkpoint.files.filter(({ values }) => values).map(({ file }) => vi.spyOn(file, 'read'));
  await measure(plain.assembly, lora.assembly);
  expect(reads.map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
  expect(valuesToMeasure(plain.assembly, lora.assembly)).toBeLessThan(
    valuesToMeasure(plain.assembly, dora.assembly) / 2,
  );
});

test('an adapter, its copy in other bytes and its merged model are identical, and its opposite is not', async () => {
  const [{ checkpoint }] = await open([on('lora', './lora')]);
  const [weights, merged] = [weightsOf(checkpoint.blueprint, checkpoint.read), new Map()];
  for (const [name, { shape }] of checkpoint.blueprint.tensors) merged.set(name, await weights(name, 0, shape[0]));
  const whole = editWeights(copyModel('headless-f32'), (header, data) => {
    for (const [name, values] of merged) {
      const entry = header[name] ?? header[name.replace(/^model\./, '')];
      if (entry) data.set(new Uint8Array(values.buffer), entry.data_offsets[0]);
    }
  });
  const negate = (header, data) => {
    for (const [name, { data_offsets }] of Object.entries(header)) {
      if (name.includes('lora_B')) for (let at = data_offsets[0] + 3; at < data_offsets[1]; at += 4) data[at] ^= 0x80;
    }
  };
  const opposite = editWeights(copyOf(LORA), negate, WEIGHTS);
  const stages = [
    on('lora', './lora'),
    on('copy', repacked(LORA)),
    { name: 'merged', model: whole },
    on('opposite', opposite),
  ];
  for (const first of [[base], []]) {
    const result = await evaluate(studyOf([...first, ...stages]), await platformIn());
    expect(twinsIn(result)).toEqual(['"lora", "copy" and "merged"']);
  }
});

test('a new copy of an adapter or a merge is identical to one whose distance release 0.1.0 stored', async () => {
  const [vision, platform] = [
    join(FIXTURES, 'vision'),
    await platformIn(copyOf(join(FIXTURES, 'releases/0.1.0/cache'))),
  ];
  const [model, adapter] = [join(vision, 'idefics3'), join(vision, 'decoder-lora')];
  const slerp = (name: string, part: string) => ({
    name,
    merge: { method: 'slerp', of: ['base', part], weight: 0.25 },
  });
  const study = studyOf([
    { name: 'base', model },
    { name: 'tuned', model, adapters: [adapter] },
    slerp('merged', 'tuned'),
    { name: 'copy', model, adapters: [repacked(adapter)] },
    slerp('merged copy', 'copy'),
  ]);
  const { stages } = await planRun(study, platform);
  expect(stages.map(({ distance }) => distance?.checksum !== undefined)).toEqual([true, true, true, false, false]);
  expect(twinsIn(await evaluate(study, platform))).toEqual(['"tuned" and "copy"', '"merged" and "merged copy"']);
});
