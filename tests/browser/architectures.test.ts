import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { caseNamed, cases, checkpointWith, tasks, withVocabularyTimes } from '../support/models/architectures';
import { GPU_FLAGS, runToEnd } from '../support/browser/chromium';
import { runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, IS_WHOLE, scratch } from '../support/paths';
import { write } from '../support/studies';
import { visit } from '../support/browser/visit';

/** Three slices of the head give more parts than one shader can join. */
const COPIES = 96;

const isHardware = GPU_FLAGS.length > 0;
const plain = cases.filter(({ name, configs }) => name === configs[5].model_type);

/**
 * A software adapter takes long to compile a model's shaders. This one, with the llamas of parity.test.ts, the
 * two that generate below and those that Node runs in engine/architectures.test.ts, uses every operation.
 */
const ON_SOFTWARE = ['gemma3_text'];

async function runOn(device: string, study: string) {
  const result = await runToEnd(await visit([study], `?device=${device}`));
  if (isHardware) expect(result.provenance.stages[0].devices[0].detail).not.toMatch(/swiftshader|llvmpipe/i);
  return result;
}

describeWith(['browser'], 'every architecture in Chromium against PyTorch', () => {
  // Node 20 has no relaxed SIMD, so only here do the kernels run with it.
  const runs = [['webgpu', 'f32'], ['wasm', 'f32'], ...(isHardware ? [['webgpu', 'q4']] : [])];
  test.each(runs)('%s has parity at %s', async (device, precision) => {
    const isCut = device === 'webgpu' && !isHardware && !IS_WHOLE;
    const models = plain.filter(({ name }) => !isCut || ON_SOFTWARE.includes(name));
    expect(models.map(({ name }) => name)).toEqual(expect.arrayContaining(ON_SOFTWARE));
    const isWidened = (name: string) => name === 'gemma3_text';
    const study = write('s.json', {
      format: 'ebbline-study/1',
      precision,
      stages: models.map(({ name, configs }) => ({
        name,
        model: isWidened(name) ? withVocabularyTimes(COPIES, configs[5]) : checkpointWith(configs[5]),
      })),
      tasks: [{ ...tasks[1], data: join(FIXTURES, tasks[1].data) }],
    });
    const result = await runOn(device, study);

    expect(result.provenance.stages.map(({ devices }) => devices.map(({ kind }) => kind))).toEqual(
      models.map(() => [device]),
    );
    const documentsOf = ({ name, expected }) =>
      expected[precision].items[1].map(({ tokens, logLikelihoods: [value] }) => ({
        tokens,
        logLikelihoods: [isWidened(name) ? value - tokens * Math.log(COPIES) : value],
      }));
    assertParity(
      itemScores(result),
      models.map((one) => [documentsOf(one)]),
    );
  });

  // Gemma 2's attention is written out. Mistral's is fused, with a window, over a cache that is added to in place.
  const generating = isHardware ? plain.map(({ name }) => name) : ['gemma2', 'mistral'];
  test.each(generating)('WebGPU generates and scores as the command line does with %s at q8', async (name) => {
    const { configs } = caseNamed(name);
    // GPT-2's positions are a table of weights.
    const longer = name === 'gpt2' ? {} : { max_position_embeddings: 512 };
    const rows = (name: string) => join(FIXTURES, `rows/${name}.jsonl`);
    const study = write('s.json', {
      format: 'ebbline-study/1',
      precision: 'q8',
      stages: [{ name, model: checkpointWith({ ...configs[5], ...longer }) }],
      tasks: [
        {
          name: 'sums',
          benchmark: 'gsm8k',
          language: 'en',
          data: rows('sums'),
          shotData: rows('sums-shots'),
          shots: name === 'gpt2' ? 0 : 2,
          maxTokens: 30,
        },
        { ...tasks[0], data: rows('quiz') },
      ],
    });
    const result = await runOn('webgpu', study);
    const textsOf = ([[items]]) => items.map(({ text }) => text);
    expect(result.provenance.stages[0].devices).toMatchObject([{ kind: 'webgpu' }]);
    const [found, { items: expected }] = [itemScores(result), await runJson(study, scratch())];
    expect(textsOf(found)).toEqual(textsOf(expected));
    expect(textsOf(found).join('')).toMatch(/.{20}/s);
    assertParity([[found[0][1]]], [[expected[0][1]]]);
  });
});
