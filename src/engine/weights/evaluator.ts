/**
 * Computes formulas a block of rows at a time, so that memory stays bounded. Within a block, each part is computed
 * once however often it is used. Otherwise the work for merges of merges would double at every level.
 */
import { sum } from '../../common/numbers';
import type { Bytes } from '../../data/files';
import { valuesIn } from '../../models/weights/safetensors';
import { slerpWeights, stockWeights } from './blend';
import type { Blend, Formula, Formulas, LowRank, Rescaled, Stored, WithRows } from '../../models/weights/formula';
import {
  addColumnSquares,
  addLowRank,
  readFactors,
  rescaleRows,
  scaleColumns,
  stretch,
  type Factors,
} from './low-rank';
import { formulaKeys } from '../../models/weights/formula';
import {
  columnsOf,
  notFinite,
  readBytes,
  readRows,
  type ReadFile,
  type TakeRows,
  type Weights,
} from '../../models/weights/weights';
import { finiteView, floatsOf, productsOf, type Products, type Values, type Vector } from './vectors';

const BLOCK_VALUES = 2 ** 18;
/** Up to this many stored values are read in one go and held, so that SLERP's two walks over them share the reading. */
const HELD_VALUES = 2 ** 25;
/** A larger tensor is read in pieces of this share of that, since the walks of several merges may be under way. */
const PIECE_SHARE = 1 / 4;

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, find: () => Value): Value {
  if (!known.has(key)) known.set(key, find());
  return known.get(key)!;
}

/** Each part is counted once. */
function storedValuesIn<File>(formulas: readonly Formula<File>[]): number {
  const parts = new Set(formulas);
  for (const part of parts) if (part.kind !== 'stored') part.of.forEach((operand) => parts.add(operand));
  return sum(Array.from(parts, ({ kind, shape }) => (kind === 'stored' ? valuesIn(shape) : 0)));
}

/** Rows that are read together. They span many blocks, because in a tab each read is a call to another worker. */
interface Piece<File> {
  firstRow: number;
  endRow: number;
  bytes: Map<Stored<File>, Promise<Bytes>>;
}

interface Block<File> {
  firstRow: number;
  endRow: number;
  piece: Piece<File>;
  values: Map<Formula<File>, Promise<Values>>;
  /** These last for one walk, since a wide adapter's factors are too large to keep. */
  factors: Map<LowRank<File>, Promise<Factors>>;
}

export function difference<File>(a: Formula<File>, b: Formula<File>): Formula<File> {
  return { kind: 'sum', shape: a.shape, of: [a, b], weights: [1, -1] };
}

export class Evaluator<File> {
  /** Numbers that depend on a whole tensor, such as SLERP's weights. They are found once and serve all its blocks. */
  private readonly coefficients = new Map<Formula<File>, Promise<number[]>>();

  constructor(
    private readonly read: ReadFile<File>,
    private readonly blockValues = BLOCK_VALUES,
    private readonly heldValues = HELD_VALUES,
  ) {}

  async rows(
    formula: Formula<File>,
    firstRow: number,
    endRow: number,
    name = 'a tensor',
  ): Promise<Float32Array<ArrayBuffer>> {
    if (formula.kind === 'stored') return readRows(formula, this.read, firstRow, endRow);
    const columns = columnsOf(formula.shape);
    const values = new Float32Array((endRow - firstRow) * columns);
    await this.stream(formula, firstRow, endRow, name, (block, row) => values.set(block, row * columns));
    return values;
  }

  async stream(formula: Formula<File>, firstRow: number, endRow: number, name: string, take: TakeRows): Promise<void> {
    let row = 0;
    for await (const [vector] of this.walk([formula], firstRow, endRow)) {
      const values = finiteView(vector!);
      // Stored values were checked as they were read, but finite ones can overflow together.
      if (!values) throw notFinite(`${name}, with its adapters and merges applied,`);
      take(values, row);
      row += values.length / columnsOf(formula.shape);
    }
  }

  /**
   * Yields the same rows of each formula, block after block. The caller must not change the values.
   * A walk that the block `outer` waits for shares what that block's own walk reads.
   */
  async *walk(
    formulas: readonly Formula<File>[],
    firstRow: number,
    endRow: number,
    outer?: Block<File>,
  ): AsyncGenerator<Vector[]> {
    const { shape } = formulas[0]!;
    const step = Math.ceil(this.blockValues / columnsOf(shape));
    const heldRows = (this.heldValues * shape[0]!) / storedValuesIn(formulas);
    const pieceRows = step * Math.ceil((endRow - firstRow <= heldRows ? heldRows : heldRows * PIECE_SHARE) / step);
    const factors: Block<File>['factors'] = outer?.factors ?? new Map();
    let piece = outer?.piece.firstRow === firstRow && outer.piece.endRow === endRow ? outer.piece : undefined;
    for (let row = firstRow; row < endRow; row += step) {
      if (!piece || row >= piece.endRow) {
        piece = { firstRow: row, endRow: Math.min(endRow, row + pieceRows), bytes: new Map() };
      }
      const block = { firstRow: row, endRow: Math.min(endRow, row + step), piece, values: new Map(), factors };
      yield await Promise.all(formulas.map((formula) => this.compute(formula, block)));
    }
  }

  private valuesOf(part: Formula<File>, block: Block<File>): Promise<Values> {
    return remembered(block.values, part, async () => {
      const vector = await this.compute(part, block);
      return 'terms' in vector ? floatsOf(vector) : vector;
    });
  }

  private async compute(formula: Formula<File>, block: Block<File>): Promise<Vector> {
    const floats = (part: Formula<File>): Promise<Float32Array> => this.valuesOf(part, block).then(floatsOf);
    switch (formula.kind) {
      case 'stored':
        return this.storedRows(formula, block);
      case 'converted': {
        const { convertedRows } = await import('../../models/gguf/rows');
        return convertedRows(formula, this.read, block.firstRow, block.endRow);
      }
      case 'lowRank': {
        const factors = await remembered(block.factors, formula, () => readFactors(formula, this.read));
        return addLowRank(await this.valuesOf(formula.of[0], block), block.firstRow, factors);
      }
      case 'rescaled': {
        const [directions, lengths] = formula.of;
        if (formula.axis === 'rows') return rescaleRows(await floats(directions), await floats(lengths));
        const factors = await remembered(this.coefficients, formula, () => this.columnFactors(formula, block));
        return scaleColumns(await floats(directions), factors);
      }
      case 'withRows':
        return this.replaceRows(formula, block);
      default: {
        const weights = await remembered(this.coefficients, formula, () => this.blendWeights(formula, block));
        return { terms: await Promise.all(formula.of.map((part) => this.valuesOf(part, block))), weights };
      }
    }
  }

  private async storedRows(tensor: Stored<File>, { firstRow, endRow, piece }: Block<File>): Promise<Vector> {
    const all = await remembered(piece.bytes, tensor, () => readBytes(tensor, this.read, piece.firstRow, piece.endRow));
    const startOf = (row: number): number => (row - piece.firstRow) * (all.length / (piece.endRow - piece.firstRow));
    return { name: tensor.name, dtype: tensor.dtype, bytes: all.subarray(startOf(firstRow), startOf(endRow)) };
  }

  private async replaceRows(
    { of: [base, stored], rows, shape }: WithRows<File>,
    block: Block<File>,
  ): Promise<Float32Array> {
    const values = floatsOf(await this.valuesOf(base, block)).slice();
    for (const [index, row] of rows.entries()) {
      if (row < block.firstRow || row >= block.endRow) continue;
      values.set(await readRows(stored, this.read, index, index + 1), (row - block.firstRow) * columnsOf(shape));
    }
    return values;
  }

  private async columnFactors(
    { of: [directions, lengths], shape }: Rescaled<File>,
    outer: Block<File>,
  ): Promise<number[]> {
    const squares = new Float64Array(columnsOf(shape));
    for await (const [block] of this.walk([directions], 0, shape[0]!, outer))
      addColumnSquares(floatsOf(block!), squares);
    return Array.from(await readRows(lengths, this.read), (length, column) => stretch(length, squares[column]!));
  }

  private async blendWeights(blend: Blend<File>, outer: Block<File>): Promise<number[]> {
    if (blend.kind === 'sum') return blend.weights;
    const { shape, of } = blend;
    const vectors = blend.kind === 'slerp' ? of : of.slice(0, -1).map((model) => difference(model, of.at(-1)!));
    let products: Products = [];
    for await (const blocks of this.walk(vectors, 0, shape[0]!, outer)) {
      products = productsOf(blocks).map((row, i) => row.map((product, j) => product + (products[i]?.[j] ?? 0)));
    }
    return blend.kind === 'slerp' ? slerpWeights(products, blend.share) : stockWeights(products);
  }
}

/** A checkpoint's weights, with its adapters and merges applied. */
export function weightsOf(
  { tensors, fileIds }: { tensors: Formulas<number>; fileIds: string[] },
  read: ReadFile,
): Weights {
  const evaluator = new Evaluator(read);
  const weights: Weights = (name, firstRow, endRow) => evaluator.rows(tensors.get(name)!, firstRow, endRow, name);
  weights.stream = (name, firstRow, endRow, take) => evaluator.stream(tensors.get(name)!, firstRow, endRow, name, take);
  weights.stored = (name) => {
    const tensor = tensors.get(name)!;
    if (tensor.kind !== 'stored') return undefined;
    return { name: tensor.name, dtype: tensor.dtype, read: (...rows) => readBytes(tensor, read, ...rows) };
  };
  const keyOf = formulaKeys(fileIds);
  weights.keyOf = (name) => keyOf(tensors.get(name)!);
  return weights;
}
