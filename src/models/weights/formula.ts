/**
 * A formula says how a tensor is computed from stored ones. Formulas are plain data, and stages share the parts that
 * they have in common. A tensor that no adapter touched is the same object as in the base, and a tied head is its embedding.
 */
import type { TensorEntry } from './safetensors';

export interface Stored<File> extends TensorEntry {
  kind: 'stored';
  name: string;
  file: File;
}

/** LoRA: the base plus `scale` times the product of two thin matrices, or times that product's transpose. */
export interface LowRank<File> {
  kind: 'lowRank';
  shape: number[];
  of: [base: Formula<File>, left: Stored<File>, right: Stored<File>];
  scale: number;
  isTransposed: boolean;
}

/** DoRA: each row, or each column, is scaled to a given length. */
export interface Rescaled<File> {
  kind: 'rescaled';
  shape: number[];
  of: [directions: Formula<File>, lengths: Stored<File>];
  axis: 'rows' | 'columns';
}

/** The base with some of its rows replaced. */
export interface WithRows<File> {
  kind: 'withRows';
  shape: number[];
  of: [base: Formula<File>, values: Stored<File>];
  /** The base's row that each row of the values replaces. */
  rows: number[];
}

/** A tensor of a GGUF file, which may be quantized, with the changes that llama.cpp's converter made to it. */
export interface Converted<File> {
  kind: 'converted';
  shape: number[];
  of: [stored: Stored<File>];
  /** In each head of this width, the rows of the first half alternate with those of the second. */
  pairedWidth?: number;
  added?: number;
}

/** A merge is a weighted sum. SLERP and Model Stock compute its weights from the tensors. Model Stock's base comes last. */
export type Blend<File> = { shape: number[]; of: Formula<File>[] } & (
  { kind: 'sum'; weights: number[] } | { kind: 'slerp'; share: number } | { kind: 'stock' }
);

export type Formula<File> =
  Stored<File> | Converted<File> | LowRank<File> | Rescaled<File> | WithRows<File> | Blend<File>;

/** By tensor name. */
export type Formulas<File> = Map<string, Formula<File>>;

/** Copies formulas with other handles for their files. What was shared stays shared. */
export function withFiles<From, To>(formulas: Formulas<From>, handleOf: (file: From) => To): Formulas<To> {
  const converted = new Map<Formula<From>, Formula<To>>();
  function convert(formula: Formula<From>): Formula<To> {
    if (!converted.has(formula)) {
      const change = formula.kind === 'stored' ? { file: handleOf(formula.file) } : { of: formula.of.map(convert) };
      converted.set(formula, { ...formula, ...change } as Formula<To>);
    }
    return converted.get(formula)!;
  }
  return new Map(Array.from(formulas, ([name, formula]) => [name, convert(formula)]));
}

/** Formulas nest without bound, so each description is replaced by a number. */
const formulaNumbers = new Map<string, number>();

/** Gives formulas equal keys if they compute the same from the same open files, whichever stage they are of. */
export function formulaKeys(fileIds: readonly string[]): (formula: Formula<number>) => number {
  const keys = new Map<Formula<number>, number>();
  return function keyOf(formula): number {
    if (!keys.has(formula)) {
      const parts = formula.kind === 'stored' ? { file: fileIds[formula.file] } : { of: formula.of.map(keyOf) };
      const description = JSON.stringify({ ...formula, ...parts });
      if (!formulaNumbers.has(description)) formulaNumbers.set(description, formulaNumbers.size);
      keys.set(formula, formulaNumbers.get(description)!);
    }
    return keys.get(formula)!;
  };
}
