/**
 * A LoRA runs beside its base, as x·W + (x·down)·up, and stays in float32. The stages of a run then share their base and
 * its quantization error, so that the difference between two of them is their training alone.
 */
import { sum } from '../../common/numbers';
import { ofKind, type Operation, type Weight } from '../../models/architectures/operations';
import type { Blueprint } from '../../models/checkpoint';
import type { LowRank } from '../../models/weights/formula';
import { splitAdapters, type Split } from '../../models/weights/split';
import { columnsOf, notFinite, type ReadFile } from '../../models/weights/weights';
import { allFinite } from '../../models/weights/widen';
import type { Precision } from '../../requests/engine';
import type { Adapter, Plan } from '../backend';
import { weightsOf } from './evaluator';
import { readFactors, readingAhead } from './low-rank';

const rankOf = (updates: readonly LowRank<unknown>[]): number => sum(updates.map(({ of }) => of[2].shape[0]!));

interface Adapted extends Split<number> {
  weight: Weight;
  /** How many values its factors have. */
  values: number;
}

/** The linear layers whose adapters run beside them. */
export function adaptedIn(operations: Operation[], tensors: Blueprint['tensors']): Adapted[] {
  return ofKind(operations, 'linear').flatMap(({ weight }) => {
    const split = splitAdapters(tensors.get(weight.name)!);
    const values = rankOf(split.updates) * (weight.shape[0]! + columnsOf(weight.shape));
    return values > 0 ? { ...split, weight, values } : [];
  });
}

/** A matrix with the columns of all these, which each have so many `rows`. */
function sideBySide(parts: readonly Float32Array[], rows: number): Float32Array {
  if (parts.length === 1) return parts[0]!;
  const joined = new Float32Array(sum(parts.map(({ length }) => length)));
  for (let row = 0, at = 0; row < rows; row++) {
    for (const part of parts) {
      const columns = part.length / rows;
      joined.set(part.subarray(row * columns, (row + 1) * columns), at);
      at += columns;
    }
  }
  return joined;
}

/** Two adapters on one layer act as one, with the columns of both. */
export function stacked(under: Adapter | undefined, over: Adapter): Adapter {
  if (!under?.rank) return over;
  const joined = (side: 'down' | 'up'): Float32Array =>
    sideBySide([under[side], over[side]], over[side].length / over.rank);
  return { rank: under.rank + over.rank, down: joined('down'), up: joined('up') };
}

/** Several updates to one matrix are a single one, whose rank is the sum of theirs. */
export async function readAdapter<File>(
  weight: Weight,
  updates: readonly LowRank<File>[],
  read: ReadFile<File>,
): Promise<Adapter> {
  const factors = await Promise.all(updates.map((update) => readFactors(update, read)));
  const [lefts, rights] = [factors.map(({ left }) => left), factors.map(({ right }) => right)];
  const [left, right] = [sideBySide(lefts, weight.shape[0]!), sideBySide(rights, columnsOf(weight.shape))];
  if (!allFinite(left)) throw notFinite(`${weight.name}, with its adapters and merges applied,`);
  return { rank: rankOf(updates), ...(weight.isTransposed ? { down: left, up: right } : { down: right, up: left }) };
}

/** What a backend needs to run these operations of a checkpoint. Only the adapters are read here, and only if `areBeside`. */
export async function planOf(
  operations: Operation[],
  { tensors, fileIds, adaptedInRun = [] }: Pick<Blueprint, 'tensors' | 'fileIds' | 'adaptedInRun'>,
  read: ReadFile,
  precision: Precision,
  areBeside = true,
): Promise<Plan> {
  const none = { rank: 0, down: new Float32Array(), up: new Float32Array() };
  const adapters = new Map<string, Adapter>(adaptedInRun.map((name) => [name, none]));
  const split = areBeside ? adaptedIn(operations, tensors) : [];
  const readFactor = readingAhead(
    read,
    split.flatMap(({ updates }) => updates),
  );
  const bases = new Map(tensors);
  for (const { weight, base, updates } of split) {
    bases.set(weight.name, base);
    adapters.set(weight.name, await readAdapter(weight, updates, readFactor));
  }
  return { operations, weights: weightsOf({ tensors: bases, fileIds }, read), adapters, precision };
}
