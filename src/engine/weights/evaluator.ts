/**
 * Computes formulas a block of rows at a time, so that no operand is ever held whole. Within a block, each part is
 * computed once however often it is used. Otherwise the work for merges of merges would double at every level.
 */
import { range } from '../../common/numbers';
import { addProducts, slerpWeights, stockWeights, weightedSum } from './blend';
import type { Blend, Formula, Formulas, LowRank, Rescaled, WithRows } from '../../models/weights/formula';
import {
  addColumnSquares,
  addLowRank,
  readFactors,
  rescaleRows,
  scaleColumns,
  stretch,
  type Factors,
} from './low-rank';
import { columnsOf, notFinite, readBytes, readRows, type ReadFile, type Weights } from '../../models/weights/weights';
import { formulaKeys } from '../../models/weights/formula';
import { allFinite } from '../../models/weights/widen';

const BLOCK_VALUES = 2 ** 18;

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, find: () => Value): Value {
  if (!known.has(key)) known.set(key, find());
  return known.get(key)!;
}

interface Block<File> {
  firstRow: number;
  endRow: number;
  values: Map<Formula<File>, Promise<Float32Array>>;
  /** These last for one walk, since a wide adapter's factors are too large to keep. */
  factors: Map<LowRank<File>, Promise<Factors>>;
}

export class Evaluator<File> {
  /** Numbers that depend on a whole tensor, such as SLERP's weights. They are found once and serve all its blocks. */
  private readonly coefficients = new Map<Formula<File>, Promise<number[]>>();

  constructor(
    private readonly read: ReadFile<File>,
    private readonly blockValues = BLOCK_VALUES,
  ) {}

  async rows(formula: Formula<File>, firstRow: number, endRow: number): Promise<Float32Array<ArrayBuffer>> {
    if (formula.kind === 'stored') return readRows(formula, this.read, firstRow, endRow);
    const values = new Float32Array((endRow - firstRow) * columnsOf(formula.shape));
    let filled = 0;
    for await (const [block] of this.walk([formula], firstRow, endRow)) {
      values.set(block!, filled);
      filled += block!.length;
    }
    return values;
  }

  /** Yields the same rows of each formula, block after block. The caller must not change the values. */
  async *walk(formulas: readonly Formula<File>[], firstRow: number, endRow: number): AsyncGenerator<Float32Array[]> {
    const step = Math.ceil(this.blockValues / columnsOf(formulas[0]!.shape));
    const factors: Block<File>['factors'] = new Map();
    for (let row = firstRow; row < endRow; row += step) {
      const block = { firstRow: row, endRow: Math.min(endRow, row + step), values: new Map(), factors };
      yield await Promise.all(formulas.map((formula) => this.valuesOf(formula, block)));
    }
  }

  private valuesOf(formula: Formula<File>, block: Block<File>): Promise<Float32Array> {
    return remembered(block.values, formula, () => this.compute(formula, block));
  }

  private async compute(formula: Formula<File>, block: Block<File>): Promise<Float32Array> {
    switch (formula.kind) {
      case 'stored':
        return readRows(formula, this.read, block.firstRow, block.endRow);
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
        if (formula.axis === 'rows') {
          return rescaleRows(await this.valuesOf(directions, block), await this.valuesOf(lengths, block));
        }
        const factors = await remembered(this.coefficients, formula, () => this.columnFactors(formula));
        return scaleColumns(await this.valuesOf(directions, block), factors);
      }
      case 'withRows':
        return this.replaceRows(formula, block);
      default: {
        const weights = await remembered(this.coefficients, formula, () => this.blendWeights(formula));
        return weightedSum(await Promise.all(formula.of.map((part) => this.valuesOf(part, block))), weights);
      }
    }
  }

  private async replaceRows(
    { of: [base, stored], rows, shape }: WithRows<File>,
    block: Block<File>,
  ): Promise<Float32Array> {
    const values = (await this.valuesOf(base, block)).slice();
    for (const [index, row] of rows.entries()) {
      if (row < block.firstRow || row >= block.endRow) continue;
      values.set(await readRows(stored, this.read, index, index + 1), (row - block.firstRow) * columnsOf(shape));
    }
    return values;
  }

  private async columnFactors({ of: [directions, lengths], shape }: Rescaled<File>): Promise<number[]> {
    const squares = new Float64Array(columnsOf(shape));
    for await (const [block] of this.walk([directions], 0, shape[0]!)) addColumnSquares(block!, squares);
    return Array.from(await readRows(lengths, this.read), (length, column) => stretch(length, squares[column]!));
  }

  private async blendWeights(blend: Blend<File>): Promise<number[]> {
    if (blend.kind === 'sum') return blend.weights;
    const { shape, of } = blend;
    const fromBase = (model: Formula<File>): Formula<File> => ({
      kind: 'sum',
      shape,
      of: [model, of.at(-1)!],
      weights: [1, -1],
    });
    const vectors = blend.kind === 'slerp' ? of : of.slice(0, -1).map(fromBase);
    const products = vectors.map((_, i) => range(i + 1).fill(0));
    for await (const blocks of this.walk(vectors, 0, shape[0]!)) addProducts(blocks, products);
    return blend.kind === 'slerp' ? slerpWeights(products, blend.share) : stockWeights(products);
  }
}

/** A checkpoint's weights, with its adapters and merges applied. */
export function weightsOf(
  { tensors, fileIds }: { tensors: Formulas<number>; fileIds: string[] },
  read: ReadFile,
): Weights {
  const evaluator = new Evaluator(read);
  const weights: Weights = async (name, firstRow, endRow) => {
    const formula = tensors.get(name)!;
    const values = await evaluator.rows(formula, firstRow, endRow);
    // Stored values were checked as they were read, but finite ones can overflow together.
    if (formula.kind === 'stored' || allFinite(values)) return values;
    throw notFinite(`${name}, with its adapters and merges applied,`);
  };
  weights.stored = (name) => {
    const tensor = tensors.get(name)!;
    if (tensor.kind !== 'stored') return undefined;
    return { name: tensor.name, dtype: tensor.dtype, read: (...rows) => readBytes(tensor, read, ...rows) };
  };
  const keyOf = formulaKeys(fileIds);
  weights.keyOf = (name) => keyOf(tensors.get(name)!);
  return weights;
}
