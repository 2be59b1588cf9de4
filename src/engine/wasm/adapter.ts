/** An adapter's factors in the kernels' memory. They are small, so they are laid out as panels once. */
import type { Adapter } from '../backend';
import { blocksIn } from '../weights/quantization';
import { roundedUp, type Span } from './heap';
import { BLOCK, FLOAT_TILE_BYTES, Kernel, TILE_COLUMNS, TILE_ROWS } from './kernels/protocol';
import type { Machine } from './machine';
import { strideOf, tilesIn } from './matrix';

/** Where a panel holds the weight that takes one of so many `inputs` to an output. */
const placeOf = (input: number, inputs: number, output: number): number =>
  (output - (output % TILE_COLUMNS)) * inputs + input * TILE_COLUMNS + (output % TILE_COLUMNS);

export class AdapterPanels {
  private readonly span: Span;
  private readonly scratchBytes: number;
  private readonly given: number[];

  constructor(
    private readonly machine: Machine,
    { rank, down, up }: Adapter,
  ) {
    const [inputs, outputs] = [down.length / rank, up.length / rank];
    const [blocks, padded, columns] = [
      blocksIn(inputs),
      roundedUp(rank, TILE_COLUMNS),
      roundedUp(outputs, TILE_COLUMNS),
    ];
    const depth = blocks * BLOCK;
    this.span = machine.heap.allocate(4 * padded * (depth + columns));
    const panels = machine.heap.floats(this.span.address, padded * (depth + columns));
    for (let at = 0, input = 0; input < inputs; input++) {
      for (let middle = 0; middle < rank; middle++) panels[placeOf(input, depth, middle)] = down[at++]!;
    }
    for (let at = 0, output = 0; output < outputs; output++) {
      for (let middle = 0; middle < rank; middle++)
        panels[padded * depth + placeOf(middle, padded, output)] = up[at++]!;
    }
    this.scratchBytes = blocks * FLOAT_TILE_BYTES + 2 * TILE_ROWS * 4 * padded;
    this.given = [blocks, padded, this.span.address, this.span.address + 4 * padded * depth, columns];
  }

  /** Adds its update for so many `rows` of `x` to the product at `out`. */
  add(x: number, rows: number, out: number, width: number): void {
    this.machine.reserveScratch(this.scratchBytes);
    this.machine.run(Kernel.AddAdapter, tilesIn(rows), x, ...this.given, out, strideOf(width));
  }

  free(): void {
    this.machine.heap.free(this.span);
  }
}
