import { randomFillSync } from 'node:crypto';
import { valuesIn } from '../../../src/models/weights/safetensors';
import { safetensors } from './checkpoints';

export function randomTensors(shapes: [string, number[]][]) {
  let end = 0;
  const header = shapes.map(([name, shape]) => [
    name,
    { dtype: 'BF16', shape, data_offsets: [end, (end += 2 * valuesIn(shape))] },
  ]);
  const values = randomFillSync(new Uint16Array(end / 2));
  // Any sign and fraction, with a small exponent.
  for (let i = 0; i < values.length; i++) values[i] = (values[i] & 0x80ff) | 0x3c00;
  return safetensors(Object.fromEntries(header), new Uint8Array(values.buffer));
}
