import { expect, test } from 'vitest';
import { provenanceWarnings } from '../../src/report/warnings';

function warnings(rounding: string | undefined, ...kinds: string[]) {
  const stages = kinds.map((kind) => ({ rounding, devices: [{ kind }], substitutions: [], prefixToken: '<s>' }));
  return [...provenanceWarnings({ stages: kinds.map((name) => ({ name })) }, { stages, tasks: [], notices: [] })];
}

test('mixed devices are called out only where scores depend on them', () => {
  expect(warnings('int8 (onnx/model_quantized.onnx)', 'native', 'wasm')).toEqual([
    expect.stringContaining('depend on the device'),
  ]);
  expect(warnings('int8 (onnx/model_quantized.onnx)', 'wasm', 'wasm')).toEqual([]);
  expect(warnings(undefined, 'native', 'wasm')).toEqual([]);
});

test('different prefix tokens are blamed for perplexity only where the study measures it', () => {
  const stages = ['<s>', '<|im_start|>'].map((prefixToken) => ({ devices: [], substitutions: [], prefixToken }));
  const [withTexts, without] = ['perplexity', 'arc_easy'].map((benchmark) =>
    [
      ...provenanceWarnings(
        { stages: [{ name: 'a' }, { name: 'b' }], tasks: [{ benchmark }] },
        { stages, tasks: [], notices: [] },
      ),
    ].join(),
  );
  expect(withTexts).toContain('a change in perplexity');
  expect(without).toContain('<s> for "a"; <|im_start|> for "b"');
  expect(without).not.toContain('perplexity');
});
