/** RoPE's cosines and sines for the positions reached so far. They are computed here, because a GPU's are too coarse. */
import type { Tensor } from 'onnxruntime-web';
import type { Rope } from '../../models/architectures/operations';
import { onDevice, type OrtSettings } from './settings';

function tableOf({ frequencies, amplitude }: Rope, reach: number, wave: (angle: number) => number): Float32Array {
  const table = new Float32Array(reach * frequencies.length);
  for (let position = 0, at = 0; position < reach; position++) {
    // The angle is rounded as PyTorch rounds it.
    for (const rate of frequencies) table[at++] = amplitude * wave(Math.fround(position * rate));
  }
  return table;
}

export class Angles {
  private reach = 0;
  private tables: Record<string, Tensor> = {};

  constructor(
    private readonly settings: OrtSettings,
    private readonly ropes: readonly Rope[],
  ) {}

  /** The graph's inputs, with at least this many rows. */
  async upTo(rows: number): Promise<Record<string, Tensor>> {
    if (rows <= this.reach) return this.tables;
    this.free();
    const reach = 2 ** Math.ceil(Math.log2(rows));
    for (const [index, rope] of this.ropes.entries()) {
      for (const wave of ['cos', 'sin'] as const) {
        const table = tableOf(rope, reach, Math[wave]);
        this.tables[`${wave}${index}`] = await onDevice(this.settings, table, [reach, rope.frequencies.length]);
      }
    }
    this.reach = reach;
    return this.tables;
  }

  free(): void {
    for (const table of Object.values(this.tables)) table.dispose();
    [this.tables, this.reach] = [{}, 0];
  }
}
