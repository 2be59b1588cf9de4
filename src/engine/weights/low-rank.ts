/** The arithmetic of LoRA and DoRA, on a run of whole rows. */

/** The update is `left` times `right`. Both are padded with zeros, so that the loop below has no remainders. */
export interface Factors {
  rank: number;
  columns: number;
  /** [row][rank], already scaled, and one row of zeros. */
  left: Float32Array;
  /** [rank][column] */
  right: Float32Array;
}

const RANKS_AT_ONCE = 4;

/** `first` is [n][rank] and `second` is [rank][m]. The update has the shape [n, m], or [m, n] if it is transposed. */
export function factorsOf(
  first: Float32Array,
  second: Float32Array,
  givenRank: number,
  scale: number,
  isTransposed: boolean,
): Factors {
  const [n, m] = [first.length / givenRank, second.length / givenRank];
  const [rows, columns] = isTransposed ? [m, n] : [n, m];
  const rank = Math.ceil(givenRank / RANKS_AT_ONCE) * RANKS_AT_ONCE;
  const [left, right] = [new Float32Array((rows + 1) * rank), new Float32Array(rank * columns)];
  for (let k = 0; k < givenRank; k++) {
    for (let row = 0; row < rows; row++) {
      left[row * rank + k] = scale * (isTransposed ? second[k * m + row]! : first[row * givenRank + k]!);
    }
    for (let column = 0; column < columns; column++) {
      right[k * columns + column] = isTransposed ? first[column * givenRank + k]! : second[k * m + column]!;
    }
  }
  return { rank, columns, left, right };
}

/** Two rows and four ranks at a time, since the loop is bound by its loads and stores. */
export function addLowRank(base: Float32Array, firstRow: number, factors: Factors): Float32Array {
  const { rank, columns, left, right } = factors;
  const rows = base.length / columns;
  const values = new Float32Array((rows + (rows % 2)) * columns);
  values.set(base);
  for (let row = 0; row < rows; row += 2) {
    const upper = row * columns;
    const lower = upper + columns;
    for (let k = 0; k < rank; k += RANKS_AT_ONCE) {
      const a = (firstRow + row) * rank + k;
      const b = a + rank;
      // prettier-ignore
      const a0 = left[a]!, a1 = left[a + 1]!, a2 = left[a + 2]!, a3 = left[a + 3]!;
      // prettier-ignore
      const b0 = left[b]!, b1 = left[b + 1]!, b2 = left[b + 2]!, b3 = left[b + 3]!;
      for (let column = 0, at = k * columns; column < columns; column++, at++) {
        const x0 = right[at]!;
        const x1 = right[at + columns]!;
        const x2 = right[at + 2 * columns]!;
        const x3 = right[at + 3 * columns]!;
        values[upper + column]! += a0 * x0 + a1 * x1 + (a2 * x2 + a3 * x3);
        values[lower + column]! += b0 * x0 + b1 * x1 + (b2 * x2 + b3 * x3);
      }
    }
  }
  return values.subarray(0, base.length);
}

/** What stretches a vector with this sum of squares to `length`. One of zeros has no direction, and stays. */
export const stretch = (length: number, squares: number): number => (squares > 0 ? length / Math.sqrt(squares) : 0);

export function rescaleRows(directions: Float32Array, lengths: Float32Array): Float32Array {
  const columns = directions.length / lengths.length;
  const values = new Float32Array(directions.length);
  for (let row = 0; row < lengths.length; row++) {
    const end = (row + 1) * columns;
    let squares = 0;
    for (let i = row * columns; i < end; i++) squares += directions[i]! * directions[i]!;
    const factor = stretch(lengths[row]!, squares);
    for (let i = row * columns; i < end; i++) values[i] = directions[i]! * factor;
  }
  return values;
}

export function addColumnSquares(values: Float32Array, squares: Float64Array): void {
  for (let i = 0; i < values.length;) {
    for (let column = 0; column < squares.length; column++, i++) squares[column]! += values[i]! * values[i]!;
  }
}

export function scaleColumns(directions: Float32Array, factors: readonly number[]): Float32Array {
  const values = new Float32Array(directions.length);
  for (let i = 0; i < values.length;) {
    for (let column = 0; column < factors.length; column++, i++) values[i] = directions[i]! * factors[column]!;
  }
  return values;
}
