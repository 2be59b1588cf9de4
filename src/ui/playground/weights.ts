/** How a map of weights is coloured, and what is said in its place. */
import { range, sum } from '../../common/numbers';
import type { WeightGrid } from '../../playground/view';

/** The values are heavy-tailed, so brightness follows their logarithm, over this many powers of ten. */
export const DECADES = 3;

/** The brightest value of each map. They are fixed, so that any two runs can be compared by eye. */
export const BRIGHTEST = { leans: 30, moved: 1e-2, overlap: 1e-2 };

/** It only gets lighter, so it reads without colour too. */
export const RAMP = [
  [12, 16, 32],
  [72, 32, 104],
  [176, 56, 96],
  [244, 136, 48],
  [252, 244, 184],
];

/** Returns red, green, blue and opacity for a value that is `share` of the brightest. */
export function colourAt(share: number): number[] {
  const place = Math.max(0, Math.min(1, 1 + Math.log10(share) / DECADES)) * (RAMP.length - 1);
  const [low, high] = [RAMP[Math.floor(place)]!, RAMP[Math.ceil(place)]!];
  return [...low.map((channel, index) => channel + (high[index]! - channel) * (place % 1)), 255];
}

export const matrixName = (name: string): string => name.replace('_proj', '');

/** Names the matrix whose mean is highest. */
export function brightest({ rows, layerRows, columns, matrices }: WeightGrid, values: Float32Array): string {
  const means = range(rows / layerRows).flatMap((layer) =>
    matrices.map(({ name, columns: width }, index) => {
      const left = sum(matrices.slice(0, index).map((earlier) => earlier.columns));
      const starts = range(layerRows).map((row) => (layer * layerRows + row) * columns + left);
      const total = sum(starts.map((start) => sum(values.subarray(start, start + width))));
      return { layer, name, mean: total / (layerRows * width) };
    }),
  );
  const { layer, name, mean } = means.reduce((best, own) => (own.mean > best.mean ? own : best));
  if (mean === 0) return 'It is zero everywhere.';
  const times = (mean * values.length) / sum(values);
  return `Brightest in ${matrixName(name)} of layer ${layer + 1}, at ${times.toFixed(1)} times the mean.`;
}
