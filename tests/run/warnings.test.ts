import { expect, test } from 'vitest';
import { provenanceWarnings } from '../../src/run/warnings';

function warnings(rounding: string | undefined, ...kinds: string[]) {
  const stages = kinds.map((kind) => ({ rounding, devices: [{ kind }], substitutions: [], prefixToken: '<s>' }));
  return provenanceWarnings({ stages: kinds.map((name) => ({ name })) }, { stages, tasks: [], notices: [] });
}

test('mixed devices are called out only where scores depend on them', () => {
  expect(warnings('int8 (onnx/model_quantized.onnx)', 'native', 'wasm')).toEqual([
    expect.stringContaining('depend on the device'),
  ]);
  expect(warnings('int8 (onnx/model_quantized.onnx)', 'wasm', 'wasm')).toEqual([]);
  expect(warnings(undefined, 'native', 'wasm')).toEqual([]);
});
