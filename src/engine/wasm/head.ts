/** From the last hidden states to log-probabilities and choices, a slice of the vocabulary at a time. */
import { notANumber } from '../faults';
import type { Outcome } from '../loaded';
import type { Pass } from '../packing';
import { VOCABULARY_SLICE } from '../weights/layout';
import { Room } from './heap';
import { Kernel, TILE_ROWS } from './kernels/protocol';
import type { Machine } from './machine';
import type { Matrix } from './matrix';
import { strideOf, tilesIn } from './rows';

export type Predicted = Omit<Outcome, 'states'>;

/** A row's highest logit, and four parts of its total. */
const SUMMARY_FLOATS = 5;

export class Head {
  private readonly logits: Room;
  private readonly summaries: Room;

  constructor(
    private readonly machine: Machine,
    private readonly slices: readonly (() => Matrix)[],
    private readonly cap: number,
  ) {
    [this.logits, this.summaries] = [new Room(machine.heap), new Room(machine.heap)];
  }

  /** `packed` holds the pass's `rows`. */
  predict(packed: number, { predictions, choosing }: Pass, rows: readonly number[]): Predicted {
    const placeOf = new Map(rows.map((row, place) => [row, place]));
    const soFar = rows.map(() => ({ highest: -Infinity, total: 0 }));
    const picked = predictions.map(() => NaN);
    const chosen = choosing.map(() => 0);

    this.slices.forEach((matrix, slice) => {
      const firstToken = slice * VOCABULARY_SLICE;
      const { logitsAt, summaries } = this.summarise(matrix(), packed, rows.length);
      predictions.forEach(({ row, token }, index) => {
        if (Math.floor(token / VOCABULARY_SLICE) === slice)
          picked[index] = logitsAt(placeOf.get(row)!)[token - firstToken]!;
      });
      choosing.forEach((row, index) => {
        const place = placeOf.get(row)!;
        const highest = summaries[place * SUMMARY_FLOATS]!;
        if (highest > soFar[place]!.highest) chosen[index] = firstToken + logitsAt(place).indexOf(highest);
      });
      soFar.forEach((row, place) => {
        const at = place * SUMMARY_FLOATS;
        const own = summaries[at + 1]! + summaries[at + 2]! + summaries[at + 3]! + summaries[at + 4]!;
        const highest = Math.max(row.highest, summaries[at]!);
        row.total = row.total * Math.exp(row.highest - highest) + own * Math.exp(summaries[at]! - highest);
        row.highest = highest;
      });
    });

    const logTotals = soFar.map(({ highest, total }) => highest + Math.log(total));
    const logProbs = predictions.map(({ row }, index) => picked[index]! - logTotals[placeOf.get(row)!]!);
    if (![...logTotals, ...logProbs].every(Number.isFinite)) {
      throw notANumber('a likelihood');
    }
    return { logProbs, chosen };
  }

  free(): void {
    this.logits.free();
    this.summaries.free();
  }

  private summarise(
    matrix: Matrix,
    packed: number,
    rows: number,
  ): { logitsAt(place: number): Float32Array; summaries: Float32Array } {
    const { machine } = this;
    const stride = strideOf(matrix.rows);
    const logits = this.logits.reserve(tilesIn(rows) * TILE_ROWS * stride);
    const summaries = this.summaries.reserve(rows * SUMMARY_FLOATS * 4);
    matrix.multiply(packed, rows, logits);
    machine.run(Kernel.Summarise, rows, logits, stride, matrix.rows, this.cap, summaries);
    return {
      logitsAt: (place) => machine.heap.floats(logits + place * stride, matrix.rows),
      summaries: machine.heap.floats(summaries, rows * SUMMARY_FLOATS),
    };
  }
}
