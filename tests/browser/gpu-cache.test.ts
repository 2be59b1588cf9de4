import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { describeWith } from '../support/needs';
import { ROOT } from '../support/paths';
import { withWebGpu } from '../support/browser/webgpu-script';
import { answers } from './gpu-cache-page';

describeWith(['browser'], 'the cache on WebGPU', () => {
  test('as it grows and closes its gaps, the answers are those of the native device in whole passes', async () => {
    const browser = await withWebGpu(join(ROOT, 'tests/browser/gpu-cache-page.ts'));
    onTestFinished(browser.close);
    const { found, staysInRoom } = await browser.call('onWebGpu');
    const expected = await answers({ ...(await nodeRuntime('native')), passTokens: 1000 });
    const nearly = (lists: number[][]) => lists.map((list) => list.map((value) => expect.closeTo(value, 3)));

    expect(staysInRoom).toEqual([false, true]);
    expect(found).toEqual({ ...expected, logProbs: nearly(expected.logProbs), states: nearly(expected.states) });
  });
});
