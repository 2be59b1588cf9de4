import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { HYBRIDS } from '../support/models/hybrids';
import { describeWith } from '../support/needs';
import { IS_WHOLE, ROOT } from '../support/paths';
import { withWebGpu } from '../support/browser/webgpu-script';
import { answers, hybridAnswers } from './gpu-cache-page';

const nearly = (lists: number[][]) => lists.map((list) => list.map((value) => expect.closeTo(value, 3)));

describeWith(['browser'], 'the cache on WebGPU', () => {
  test('as it grows and closes its gaps, the answers are those of the native device in whole passes', async () => {
    const browser = await withWebGpu(join(ROOT, 'tests/browser/gpu-cache-page.ts'));
    onTestFinished(browser.close);
    const { found, staysInRoom } = await browser.call('onWebGpu');
    const expected = await answers({ ...(await nodeRuntime('native')), passTokens: 1000 });

    expect(staysInRoom).toEqual([false, true]);
    expect(found).toEqual({ ...expected, logProbs: nearly(expected.logProbs), states: nearly(expected.states) });
  });

  const hybrids = IS_WHOLE ? Object.keys(HYBRIDS) : ['qwen3_5_text'];
  test.each(hybrids)('%s scores and generates as on the native device', async (type) => {
    const browser = await withWebGpu(join(ROOT, 'tests/browser/gpu-cache-page.ts'));
    onTestFinished(browser.close);
    const { logProbs, tokens } = await hybridAnswers(type, await nodeRuntime('native'));
    expect(await browser.call('hybridAnswers', type)).toEqual({ logProbs: nearly(logProbs), tokens });
  });
});
