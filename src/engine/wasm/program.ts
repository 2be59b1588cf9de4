/** A list of steps over buffers. Once a buffer's last reader has run, a later step may write to it. */
import type { Pass, PassOutput } from '../backend';
import type { Cache } from './cache';
import { HeapBuffer, type Heap } from './heap';
import { TILE_ROWS } from './kernels/protocol';
import { strideOf, tilesIn } from './matrix';

/** What the steps of one pass share. */
export interface Frame {
  pass: Pass;
  vectors: readonly Float32Array[];
  cache: Cache;
  output: PassOutput;
  /** The rows of the pass that are still computed, in rising order. A step may drop some, and with none the pass ends. */
  active: number[];
}

/** A step's result, with one row for each active token. */
export class Value {
  buffer!: HeapBuffer;
  /** The last step that reads it. */
  lastUse = -1;

  constructor(
    readonly width: number,
    readonly stride = strideOf(width),
  ) {}

  get address(): number {
    return this.buffer.address;
  }
}

export class Program {
  private readonly steps: { result?: Value; run(frame: Frame): void }[] = [];
  private readonly buffers: HeapBuffer[] = [];

  constructor(private readonly heap: Heap) {}

  /** Adds a step without a result. It is told the values that were computed before it and are read after it. */
  addEffect(inputs: readonly Value[], run: (frame: Frame, live: () => Value[]) => void): void {
    const position = this.steps.length;
    const live = (): Value[] =>
      this.steps.slice(0, position).flatMap(({ result }) => (result && result.lastUse > position ? result : []));
    for (const value of inputs) value.lastUse = position;
    this.steps.push({ run: (frame) => run(frame, live) });
  }

  /** Adds a step that writes so many `rows` of `result` at the address `out`. */
  add(result: Value, inputs: readonly Value[], write: (out: number, rows: number, frame: Frame) => void): Value {
    const run = (frame: Frame): void => {
      const rows = frame.active.length;
      const [used, bytes] = [rows * result.stride, tilesIn(rows) * TILE_ROWS * result.stride];
      const out = result.buffer.reserve(bytes);
      // Kernels work on whole tiles. The spare rows are cleared, or their old values could grow to infinity.
      if (used < bytes) this.heap.integers(out + used, (bytes - used) / 4).fill(0);
      write(out, rows, frame);
    };
    for (const value of [...inputs, result]) value.lastUse = this.steps.length;
    this.steps.push({ result, run });
    return result;
  }

  /** Only values of the same layout share a buffer, so that the zeros that pad its rows stay zeros. */
  assignBuffers(): void {
    const holders: Value[] = [];
    this.steps.forEach(({ result }, position) => {
      if (!result) return;
      const free = holders.findIndex(
        ({ width, stride, lastUse }) => lastUse < position && width === result.width && stride === result.stride,
      );
      const index = free >= 0 ? free : this.buffers.push(new HeapBuffer(this.heap)) - 1;
      holders[index] = result;
      result.buffer = this.buffers[index]!;
    });
  }

  run(frame: Frame): void {
    for (const step of this.steps) if (frame.active.length > 0) step.run(frame);
  }

  free(): void {
    for (const buffer of this.buffers) buffer.free();
  }
}
