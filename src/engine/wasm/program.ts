/** A net as a list of steps over buffers. A buffer whose last reader has run serves a later step. */
import type { Tensor } from '../../models/architectures/net';
import { Room, type Heap } from './heap';
import { TILE_ROWS } from './kernels/protocol';
import { strideOf, tilesIn } from './rows';

export class Value implements Tensor {
  room!: Room;
  /** The step that reads it last. */
  lastUse = -1;

  /** `rowBytes` is given for a product's packed input. */
  constructor(
    readonly width: number,
    readonly rowBytes?: number,
  ) {}

  get address(): number {
    return this.room.address;
  }

  get stride(): number {
    return this.rowBytes ?? strideOf(this.width);
  }

  /** Its address, with room for whole tiles. The spare rows are cleared, or what they held could grow to infinity. */
  reserve(heap: Heap, rows: number): number {
    const [used, bytes] = [rows * this.stride, tilesIn(rows) * TILE_ROWS * this.stride];
    const address = this.room.reserve(bytes);
    if (used < bytes) heap.integers(address + used, (bytes - used) / 4).fill(0);
    return address;
  }
}

/** What the steps of one pass share. */
export interface Frame {
  /** A step may lower it. At 0 the pass is over. */
  rows: number;
}

interface Step<Shared> {
  result?: Value;
  run(frame: Shared): void;
}

export class Program<Shared extends Frame> {
  private readonly steps: Step<Shared>[] = [];
  private readonly rooms: Room[] = [];

  constructor(private readonly heap: Heap) {}

  /** Returns the step's position. */
  add(inputs: readonly Value[], run: Step<Shared>['run'], result?: Value): number {
    for (const value of result ? [...inputs, result] : inputs) value.lastUse = this.steps.length;
    return this.steps.push({ result, run }) - 1;
  }

  /** The values that were made by then and are read later. */
  aliveAfter(position: number): Value[] {
    return this.steps
      .slice(0, position + 1)
      .flatMap(({ result }) => (result && result.lastUse > position ? result : []));
  }

  /** Only values of one layout share a buffer, so the zeros that pad its rows stay. */
  assignBuffers(): void {
    const holders: Value[] = [];
    this.steps.forEach(({ result }, position) => {
      if (!result) return;
      const free = holders.findIndex(
        ({ width, rowBytes, lastUse }) => lastUse < position && width === result.width && rowBytes === result.rowBytes,
      );
      const index = free >= 0 ? free : this.rooms.push(new Room(this.heap)) - 1;
      holders[index] = result;
      result.room = this.rooms[index]!;
    });
  }

  run(frame: Shared): Shared {
    for (const step of this.steps) if (frame.rows > 0) step.run(frame);
    return frame;
  }

  free(): void {
    for (const room of this.rooms) room.free();
  }
}
