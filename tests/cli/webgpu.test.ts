import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { IS_HARDWARE } from '../support/adapter';
import { ebbline } from '../support/command';
import { expectedTexts, FAMILIES, towerStudy, tunedOf } from '../support/models/towers';
import { textsOf, VISION_EXPECTED, VISION_STAGES, visionPath, visionStudy } from '../support/models/vision';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { IS_WHOLE, scratch } from '../support/paths';
import { tinyExpected, tinyStudy, write } from '../support/studies';

const IS_ALL = IS_WHOLE || IS_HARDWARE;

const onGpu = (study, more: string[] = [], env = {}) =>
  ebbline(['run', write('s.json', study), '--device', 'webgpu', '--cache', scratch(), ...more], env);

async function resultOf(study) {
  const out = join(scratch(), 'result.json');
  const { code, stderr } = await onGpu(study, ['--out', out]);
  expect(code, stderr).toBe(0);
  const result = JSON.parse(readFileSync(out, 'utf8'));
  for (const { devices } of result.provenance.stages) {
    expect(devices).toMatchObject([{ kind: 'webgpu', runtime: expect.stringContaining('onnxruntime-node') }]);
    expect(/swiftshader|llvmpipe/i.test(devices[0].detail)).toBe(!IS_HARDWARE);
  }
  return result;
}

describeWith(['adapter'], 'ebbline run --device webgpu against PyTorch', () => {
  test.each(IS_ALL ? ['f32', 'q8', 'q4'] : ['q8'])('likelihoods have parity at %s', async (precision) => {
    const { stages, tasks } = tinyStudy();
    const cut = { stages: [{ ...stages[0], learned: [] }], tasks: tasks.slice(0, 1) };
    const result = await resultOf(tinyStudy({ precision, ...(!IS_ALL && cut) }));
    const expected = tinyExpected(precision);
    assertParity(itemScores(result), IS_ALL ? expected : [expected[0].slice(0, 1)]);
  });

  test('a base and its adapters answer questions about images alike', async () => {
    const places = IS_ALL ? [0, 1, 2] : [2];
    const result = await resultOf(visionStudy({ stages: places.map((place) => VISION_STAGES[place]) }));
    expect(textsOf(result)).toEqual(places.map((place) => VISION_EXPECTED.texts['f32 whole'][place]));
  });

  test.each(IS_ALL ? Object.keys(FAMILIES) : [])('%s with a LoRA has parity', async (family) => {
    const result = await resultOf(towerStudy([tunedOf(family)], { precision: 'f32' }));
    expect(textsOf(result)).toEqual([expectedTexts(family, 'tuned f32')]);
  });

  test('an ONNX export is refused with a mend', async () => {
    const { code, stderr } = await onGpu(
      visionStudy({ stages: [{ name: 'llava', model: visionPath('llava-export') }] }),
    );
    expect([code, stderr]).toEqual([
      2,
      expect.stringMatching(/"llava": an ONNX export .* only in the page. Leave out/),
    ]);
  });
});

test.runIf(process.platform === 'linux')('without a driver, one sentence says what to install', async () => {
  const none = join(scratch(), 'none.json');
  const { code, stderr } = await onGpu(tinyStudy(), [], { VK_DRIVER_FILES: none, VK_ICD_FILENAMES: none });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/WebGPU cannot be used: .*Vulkan.* --device native.\n$/)]);
  expect(stderr).not.toMatch(/vkCreateInstance|onnxruntime_src/);
});
