import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { GPU_FLAGS, launch, openPage, runToEnd } from '../support/browser/chromium';
import { serve } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { IS_WHOLE } from '../support/paths';
import { referenceStudy } from '../support/reference';
import { tinyExpected, tinyStudy, write } from '../support/studies';
import { withEnginePrelude } from '../support/web';

/** The browser has a software adapter, which the page takes only when the address asks for WebGPU. */
async function open(study: string, query = '', prelude = '') {
  const [server, context] = [await serve([study]), await launch({ webgpu: true })];
  const front = prelude ? await withEnginePrelude(server.url, () => prelude) : undefined;
  onTestFinished(async () => void (await Promise.all([context.close(), server.close(), front?.close()])));
  return openPage(context, (front ?? server).url + query);
}

const devicesOf = ({ provenance }) => provenance.stages.flatMap(({ devices }) => devices.map(({ kind }) => kind));

describeWith(['browser'], 'tiny llamas in Chromium against PyTorch', () => {
  // A software adapter takes most of its time to compile a stage's shaders, so each precision gets one of the models.
  // Usually only q4 runs here, since architectures.test.ts has f32 and q8 on WebGPU, and vision.test.ts has q8.
  const runs = [
    ['f32', 0],
    ['q8', 1],
    ['q4', 2],
  ];
  test.each(IS_WHOLE || GPU_FLAGS.length > 0 ? runs : runs.slice(-1))(
    'WebGPU has parity at %s',
    async (precision, stage) => {
      const study = tinyStudy({ precision, stages: [{ ...tinyStudy().stages[stage], after: undefined }] });
      const result = await runToEnd(await open(write('s.json', study), '?device=webgpu'));
      expect(devicesOf(result)).toEqual(['webgpu']);
      assertParity(itemScores(result), [tinyExpected(precision)[stage]]);
    },
  );

  test('a GPU that computes wrongly without an error is replaced, with a notice', async () => {
    const spoilShaders = `{ const { createShaderModule } = GPUDevice.prototype;
      GPUDevice.prototype.createShaderModule = function (shader) {
        return createShaderModule.call(this, { ...shader, code: shader.code.replaceAll(/\\bexp\\(/g, 'exp2(') });
      }; }`;
    const page = await open(write('s.json', tinyStudy()), '?device=webgpu', spoilShaders);
    const result = await runToEnd(page);
    expect(await page.getByRole('status').innerText()).toMatch(
      /WebGPU failed \(it missed a known answer by .*went on with WASM/,
    );
    expect(devicesOf(result)).toEqual(['wasm', 'wasm', 'wasm']);
    assertParity(itemScores(result), tinyExpected('f32'));
  });
});

describeWith(['browser', 'hub', 'shared'], 'SmolLM2 in Chromium against lm-evaluation-harness', () => {
  test('the first study has parity on WASM, with threads', async () => {
    const { path, expected } = referenceStudy('first', { rows: [4, 1, 1, 1], stages: 1 });
    const result = await runToEnd(await open(path), 1_700_000);
    expect(devicesOf(result)).toEqual(expected.map(() => 'wasm'));
    expect(result.provenance.stages[0].devices[0].detail).toMatch(/^\d+ threads$/);
    assertParity(itemScores(result), expected);
  }, 1_800_000);
});
