import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sum } from '../../src/common/numbers';
import { arithmeticOfModel } from '../../src/engine/cost/arithmetic';
import { imagePrompt, tilesOf } from '../../src/engine/vision/tiles';
import { modelOf } from '../../src/models/architectures/architectures';
import { shapesOf } from '../../src/models/architectures/shapes';
import { valuesIn } from '../../src/models/weights/safetensors';
import { PROCESSORS } from '../support/models/towers';

/** The settings of llava-1.5-7b-hf, Qwen2.5-VL-3B-Instruct and Qwen3-VL-4B-Instruct, where their configs put them. */
const PUBLISHED = {
  llava: {
    text_config: { model_type: 'llama', max_position_embeddings: 4096, vocab_size: 32064 },
    vision_config: {
      ...{ model_type: 'clip_vision_model', hidden_size: 1024, intermediate_size: 4096 },
      ...{ num_attention_heads: 16, num_hidden_layers: 24, image_size: 336, patch_size: 14 },
    },
  },
  qwen2_5_vl: {
    ...{ hidden_size: 2048, intermediate_size: 11008, num_hidden_layers: 36, vocab_size: 151936 },
    ...{ num_attention_heads: 16, num_key_value_heads: 2, tie_word_embeddings: true },
    rope_scaling: { type: 'mrope', mrope_section: [16, 24, 24] },
    vision_config: { hidden_size: 1280, in_chans: 3, out_hidden_size: 2048 },
  },
  qwen3_vl: {
    tie_word_embeddings: true,
    text_config: {
      ...{ hidden_size: 2560, intermediate_size: 9728, num_hidden_layers: 36, num_key_value_heads: 8 },
      rope_scaling: { mrope_interleaved: true, mrope_section: [24, 20, 20], rope_type: 'default' },
    },
    vision_config: {
      ...{ depth: 24, hidden_size: 1024, intermediate_size: 4096, out_hidden_size: 2560 },
      deepstack_visual_indexes: [5, 11, 17],
    },
  },
};

const published = (type: string) => modelOf({ model_type: type, ...PUBLISHED[type] });
const savedFor = (type: string) => PROCESSORS.find((own) => own.type === type).saved;

function pattern(width: number, height: number) {
  const data = new Uint8ClampedArray(3 * width * height);
  for (let at = 0; at < data.length; at++) data[at] = (at % 251) ** 2 % 251;
  return { width, height, data };
}

const outline = (width: number, height: number) => ({ width, height, resized: outline });

test.each(PROCESSORS)(
  "$saved.image_processor_type for $type makes transformers' patches",
  ({ type, saved, images }) => {
    const { processor } = published(type).vision;
    const settings = processor.settingsOf(saved);
    expect(processor.mismatch(settings, undefined)).toBeUndefined();
    for (const { width, height, length, sum: expected } of images) {
      const patches = tilesOf(pattern(width, height), processor, settings, true).tile(0);
      const total = patches.reduce((soFar, value, at) => soFar + value * ((at % 97) - 48), 0);
      // One step of one colour, at a weight of 10, would move the sum by 0.08 or more.
      expect([patches.length, total]).toEqual([length, expect.closeTo(expected, 1)]);
    }
  },
);

describe("Qwen's images", () => {
  const { processor } = published('qwen3_vl').vision;
  const settings = processor.settingsOf(savedFor('qwen3_vl'));

  test('have at most 1,280 tokens without splitImages, and only larger ones are changed by it', () => {
    const side = fc.integer({ min: 20, max: 2000 });
    fc.assert(
      fc.property(side, side, (width, height) => {
        const [usual, full] = [false, true].map((isSplit) => {
          const { rows, columns } = processor.cut(outline(width, height), settings, isSplit);
          return rows * columns;
        });
        expect(usual).toBeLessThanOrEqual(1280);
        expect(usual === full).toBe(full <= 1280);
      }),
      { seed: 18 },
    );
  });

  test.each([
    [4000, 3000, /11750 tokens, past the limit .* turn "splitImages" off/],
    [2010, 10, /over 200 times as long/],
  ])('of %i by %i pixels are refused', (width, height, message) => {
    expect(() => processor.cut(outline(width, height), settings, true)).toThrow(message);
  });

  test('open a prompt that has no chat template', () => {
    expect(imagePrompt('Why?', { rows: 1, columns: 2 }, processor)).toBe(
      '<|vision_start|><|image_pad|><|image_pad|><|vision_end|>Why?',
    );
  });
});

test('a strip that would be stretched past all memory is refused', () => {
  const { processor } = published('llava').vision;
  expect(() => tilesOf(pattern(1, 5000), processor, processor.settingsOf(savedFor('llava')), false)).toThrow('Crop it');
});

// LLaVA has 7,063,427,072 weights, of which the tower's last layer and norm are never run.
test.each([
  ['llava', 7_063_427_072 - 12_596_224 - 2048, 576],
  ['qwen2_5_vl', 3_754_622_976, 17 * 23],
  ['qwen3_vl', 4_437_815_808, 15 * 20],
])('the published %s has its weights, and an estimate has its tokens for a photograph', (type, weights, tokens) => {
  const model = published(type);
  const shapes = shapesOf(model, model.head.isTied ? model.head.embedding : undefined);
  expect(sum([...shapes.values()].map(valuesIn))).toBe(weights);
  const { whole, split } = arithmeticOfModel(model, model.vision.processor.settingsOf(savedFor(type))).images;
  expect([whole.tokens, split]).toEqual([tokens, whole]);
});
