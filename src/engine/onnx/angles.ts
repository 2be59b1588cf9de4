/** RoPE's cosines and sines for the positions reached so far. They are computed here, because a GPU's are too coarse. */
import type { Tensor } from 'onnxruntime-web';
import type { Rope } from '../../models/architectures/operations';
import type { OrtModule } from './feeds';
import { bufferWith } from './gpu-buffers';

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
    private readonly ort: OrtModule,
    private readonly gpu: (() => GPUDevice) | undefined,
    private readonly ropes: readonly Rope[],
  ) {}

  /** The graph's inputs, with at least this many rows. */
  upTo(rows: number): Record<string, Tensor> {
    if (rows <= this.reach) return this.tables;
    this.free();
    this.reach = 2 ** Math.ceil(Math.log2(rows));
    this.ropes.forEach((rope, index) => {
      this.tables[`cos${index}`] = this.onDevice(tableOf(rope, this.reach, Math.cos));
      this.tables[`sin${index}`] = this.onDevice(tableOf(rope, this.reach, Math.sin));
    });
    return this.tables;
  }

  free(): void {
    for (const table of Object.values(this.tables)) table.dispose();
    [this.tables, this.reach] = [{}, 0];
  }

  private onDevice(table: Float32Array): Tensor {
    const { ort, gpu } = this;
    const dims = [this.reach, table.length / this.reach];
    if (!gpu) return new ort.Tensor('float32', table, dims);
    const buffer = bufferWith(gpu(), table);
    return ort.Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims, dispose: () => buffer.destroy() });
  }
}
