import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ebbline, runJson } from '../support/command';
import { assertExportParity, copyExport, EXPORT_STUDY } from '../support/models/exports';
import { scratch } from '../support/paths';
import { portable, write } from '../support/studies';

test.each(['native', 'wasm'])('a study of ONNX exports matches onnxruntime in Python on %s', async (device) => {
  const { items, provenance } = await runJson(EXPORT_STUDY, scratch(), ['--device', device]);
  assertExportParity(items);
  expect(provenance.stages.map(({ rounding }) => rounding)).toEqual([
    'int8 (onnx/model_quantized.onnx)',
    'int4 (onnx/model_q4.onnx)',
  ]);
});

test('an export whose data is cut off gets one message', async () => {
  const model = copyExport('qwen2-q4');
  truncateSync(join(model, 'onnx/model_q4.onnx_data'), 1000);
  const study = write('s.json', { ...portable(EXPORT_STUDY), stages: [{ name: 'cut', model }] });
  const { code, stderr } = await ebbline(['run', study, '--cache', scratch()]);
  expect(code).toBe(2);
  expect(stderr.trimEnd().split('\n').at(-1)).toMatch(
    /^error: Stage "cut": .*model_q4\.onnx: the file with its weights/,
  );
});
