/** Resizes with PIL's filters and fixed-point arithmetic, and so gives PIL's pixels. A canvas would give others. */
import { range, sum } from '../../common/numbers';
import { RESAMPLING, type Resampling } from '../../models/processors/processor';
import { roundedUp } from '../wasm/heap';
import { FRACTION_BITS, Kernel } from '../wasm/kernels/protocol';
import { loneMachine } from '../wasm/machine';
import { blank, rearranged, type Picture } from './picture';

interface Filter {
  support: number;
  weight(distance: number): number;
}

const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));
const cubic = (x: number): number =>
  x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? -0.5 * (((x - 5) * x + 8) * x - 4) : 0;

const FILTERS: Record<Exclude<Resampling, 0>, Filter> = {
  [RESAMPLING.lanczos]: { support: 3, weight: (x) => (x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0) },
  [RESAMPLING.bilinear]: { support: 1, weight: (x) => Math.max(0, 1 - Math.abs(x)) },
  [RESAMPLING.bicubic]: { support: 2, weight: (x) => cubic(Math.abs(x)) },
};

const VECTOR_BYTES = 16;
const HALF = 1 << (FRACTION_BITS - 1);

/** For each new pixel along one side, gives the first old pixel that it blends, and the weights from there on. */
function kernels(from: number, to: number, { support, weight }: Filter): { first: number; weights: Int32Array }[] {
  const scale = from / to;
  const stretch = Math.max(1, scale);
  return range(to).map((pixel) => {
    const centre = (pixel + 0.5) * scale;
    const first = Math.max(0, Math.trunc(centre - support * stretch + 0.5));
    const end = Math.min(from, Math.trunc(centre + support * stretch + 0.5));
    const raw = range(end - first).map((index) => weight((first + index - centre + 0.5) * (1 / stretch)));
    const total = sum(raw);
    const fixed = (value: number): number => Math.trunc((value / total) * 2 ** FRACTION_BITS + Math.sign(value) / 2);
    return { first, weights: Int32Array.from(raw, fixed) };
  });
}

function toWidth({ width: oldWidth, height, data }: Picture, width: number, filter: Filter): Picture {
  const [result, columns] = [blank(width, height), kernels(oldWidth, width, filter)];
  const output = result.data;
  for (let y = 0, to = 0; y < height; y++) {
    for (const { first, weights } of columns) {
      let red = HALF;
      let green = HALF;
      let blue = HALF;
      for (let tap = 0, from = 3 * (y * oldWidth + first); tap < weights.length; tap++, from += 3) {
        const weight = weights[tap]!;
        red = (red + Math.imul(data[from]!, weight)) | 0;
        green = (green + Math.imul(data[from + 1]!, weight)) | 0;
        blue = (blue + Math.imul(data[from + 2]!, weight)) | 0;
      }
      output[to++] = red >> FRACTION_BITS;
      output[to++] = green >> FRACTION_BITS;
      output[to++] = blue >> FRACTION_BITS;
    }
  }
  return result;
}

function toHeight({ width, height: oldHeight, data }: Picture, height: number, filter: Filter): Picture {
  const [result, blends, machine] = [blank(width, height), kernels(oldHeight, height, filter), loneMachine()];
  const [length, stride] = [3 * width, roundedUp(3 * width, VECTOR_BYTES)];
  const entry = 2 + blends.reduce((most, { weights }) => Math.max(most, weights.length), 0);
  const pixels = machine.staging.reserve((oldHeight + height) * stride + 4 * height * entry);
  const [out, table] = [pixels + oldHeight * stride, pixels + (oldHeight + height) * stride];
  const [memory, entries] = [machine.heap.bytes(), machine.heap.integers(table, height * entry)];
  for (let y = 0; y < oldHeight; y++) memory.set(data.subarray(y * length, (y + 1) * length), pixels + y * stride);
  blends.forEach(({ first, weights }, y) => entries.set([first, weights.length, ...weights], y * entry));
  machine.run(Kernel.BlendRows, height, pixels, stride, table, 4 * entry, out);
  for (let y = 0; y < height; y++)
    result.data.set(memory.subarray(out + y * stride, out + y * stride + length), y * length);
  return result;
}

/** PIL adds the step again and again, which rounds differently from multiplying it. */
function nearestPixels(from: number, to: number): number[] {
  let place = from / to / 2;
  return range(to).map((pixel) => Math.floor(pixel === 0 ? place : (place += from / to)));
}

export function resized(picture: Picture, width: number, height: number, resampling: Resampling): Picture {
  if (resampling === RESAMPLING.nearest) {
    const [columns, rows] = [nearestPixels(picture.width, width), nearestPixels(picture.height, height)];
    return rearranged(picture, width, height, (x, y) => rows[y]! * picture.width + columns[x]!);
  }
  const across = (from: Picture): Picture => (width === from.width ? from : toWidth(from, width, FILTERS[resampling]));
  const down = (from: Picture): Picture =>
    height === from.height ? from : toHeight(from, height, FILTERS[resampling]);
  // Each direction rounds its result, so their order matters. This is the order that Pillow 13 uses.
  const isDownFirst = picture.height - height > Math.max(0, 2 * (picture.width - width));
  return isDownFirst ? across(down(picture)) : down(across(picture));
}
