/** What a usual photograph costs a vision-language model, by its own processor's settings. */
import { groupBy } from '../../common/groups';
import { sum } from '../../common/numbers';
import { record, type Vision, type VisionPart } from '../../models/architectures/net';
import { ofKind } from '../../models/architectures/operations';
import type { Canvas, Grid, Processor } from '../../models/processors/processor';
import { valuesIn } from '../../models/weights/safetensors';

export type ImageForm = 'whole' | 'split';

/** The products in the tower and the connector, and the tokens that the image becomes in a prompt. */
export type ImageCosts = Record<ImageForm, { products: number; tokens: number }>;

/** The size of most of COCO's photographs. An image's own size is unknown until it is read. */
const USUAL = { width: 640, height: 480 };

type Outline = { [Key in keyof Canvas<unknown>]: Canvas<Outline>[Key] };

const outline = (width: number, height: number): Outline => ({
  width,
  height,
  resized: outline,
  cropped: (_left, _top, newWidth, newHeight) => outline(newWidth, newHeight),
});

function productsIn(part: VisionPart, grid: Grid): number {
  const [operations, rows] = [record(part.describe), part.rowsOf(grid)];
  const groups = [...groupBy(part.groupsOf?.(grid) ?? [], (group) => group).values()];
  const pairsOf = (isGrouped?: boolean): number =>
    isGrouped ? sum(groups.map(({ length }) => length ** 2)) : rows ** 2;
  return sum([
    ...ofKind(operations, 'linear').map(({ weight }) => rows * valuesIn(weight.shape)),
    ...ofKind(operations, 'attend').map(({ width, attention }) => 2 * width * pairsOf(attention.isGrouped)),
  ]);
}

export function sameForBothForms(products: number, tokens: number): ImageCosts {
  return { whole: { products, tokens }, split: { products, tokens } };
}

export function imageCostsOf({ processor, tower, connector }: Vision, settings: Processor): ImageCosts {
  function costOf(isSplit: boolean): ImageCosts[ImageForm] {
    const { tiles, ...grid } = processor.cut(outline(USUAL.width, USUAL.height), settings, isSplit);
    const products = productsIn(tower, grid) + productsIn(connector, grid);
    return { products: tiles.length * products, tokens: tiles.length * connector.rowsOf(grid) };
  }
  const whole = costOf(false);
  try {
    return { whole, split: costOf(true) };
  } catch {
    // The processor refuses such an image, so the run will leave it out.
    return { whole, split: whole };
  }
}
