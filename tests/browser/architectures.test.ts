import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/run/scores';
import { caseNamed, cases, checkpointWith, tasks, withVocabularyTimes } from '../support/architectures';
import { runToEnd } from '../support/chromium';
import { runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { write } from '../support/studies';
import { visit } from '../support/visit';

/** Three slices of the head give more parts than one shader can join. */
const COPIES = 96;

const runOn = async (device: string, study: string) => runToEnd(await visit([study], `?device=${device}`));

describeWith(['browser'], 'every architecture in Chromium against PyTorch', () => {
  // Node 20 has no relaxed SIMD, so only here do the kernels run with it.
  test.each(['webgpu', 'wasm'])('%s has parity', async (device) => {
    const plain = cases.filter(({ name, configs }) => name === configs[5].model_type);
    const isWidened = (name: string) => name === 'gemma3_text';
    const study = write('s.json', {
      format: 'ebbline-study/1',
      precision: 'f32',
      stages: plain.map(({ name, configs }) => ({
        name,
        model: isWidened(name) ? withVocabularyTimes(COPIES, configs[5]) : checkpointWith(configs[5]),
      })),
      tasks: [{ ...tasks[1], data: join(FIXTURES, tasks[1].data) }],
    });
    const result = await runOn(device, study);

    expect(result.provenance.stages.map(({ devices }) => devices.map(({ kind }) => kind))).toEqual(
      Array(8).fill([device]),
    );
    const documentsOf = ({ name, expected }) =>
      expected.f32.items[1].map(({ tokens, logLikelihoods: [value] }) => ({
        tokens,
        logLikelihoods: [isWidened(name) ? value - tokens * Math.log(COPIES) : value],
      }));
    assertParity(
      itemScores(result),
      plain.map((one) => [documentsOf(one)]),
    );
  });

  // Gemma 2's attention is written out. Mistral's is fused, with a window, over a cache that is added to in place.
  test.each(['gemma2', 'mistral'])('WebGPU generates what the command line does with %s', async (name) => {
    const rows = (name: string) => join(FIXTURES, `rows/${name}.jsonl`);
    const study = write('s.json', {
      format: 'ebbline-study/1',
      precision: 'q8',
      stages: [{ name, model: checkpointWith({ ...caseNamed(name).configs[5], max_position_embeddings: 512 }) }],
      tasks: [
        {
          name: 'sums',
          benchmark: 'gsm8k',
          language: 'en',
          data: rows('sums'),
          shotData: rows('sums-shots'),
          shots: 2,
          maxTokens: 30,
        },
      ],
    });
    const result = await runOn('webgpu', study);
    const textsOf = ([[items]]) => items.map(({ text }) => text);
    expect(result.provenance.stages[0].devices).toMatchObject([{ kind: 'webgpu' }]);
    expect(textsOf(itemScores(result))).toEqual(textsOf((await runJson(study, scratch())).items));
    expect(textsOf(itemScores(result))).toEqual([expect.stringMatching(/.{10}/s), expect.stringMatching(/.{10}/s)]);
  });
});
