/** Merges models tensor by tensor. The merged model has the first part's config and tokenizer. */
import type { SourceFile } from '../data/files';
import { InputError } from '../common/errors';
import type { Formula } from './weights/formula';
import { isSameShape, isTied, shapeText, vocabularyTensors, type Assembly } from './assembly';

interface MergePart {
  name: string;
  assembly: Assembly;
}

/** `weight` is the second part's share. */
export type MergeRule = { method: 'linear' | 'slerp'; weight: number } | { method: 'model_stock' };

function mismatch(a: MergePart, b: MergePart): string | undefined {
  for (const [tensor, { shape }] of a.assembly.tensors) {
    const other = b.assembly.tensors.get(tensor)?.shape;
    if (!other) return `"${b.name}" has no tensor ${tensor}`;
    if (!isSameShape(shape, other)) {
      return `${tensor} has the shape ${shapeText(shape)} in "${a.name}" and ${shapeText(other)} in "${b.name}"`;
    }
  }
  return undefined;
}

/** If the merge simply equals one of its parts, returns that part. */
export function soleOperand<T>(rule: MergeRule, parts: readonly T[]): T | undefined {
  if (rule.method !== 'model_stock' && (rule.weight === 0 || rule.weight === 1)) return parts[rule.weight];
  return parts.every((part) => part === parts[0]) ? parts[0] : undefined;
}

function blend(rule: MergeRule, parts: Formula<SourceFile>[]): Formula<SourceFile> {
  const { shape } = parts[0]!;
  if (rule.method === 'model_stock') return { kind: 'stock', shape, of: parts };
  if (rule.method === 'slerp') return { kind: 'slerp', shape, of: parts, share: rule.weight };
  return { kind: 'sum', shape, of: parts, weights: [1 - rule.weight, rule.weight] };
}

/** Model Stock's base is the last of the parts. */
export function merge(rule: MergeRule, parts: readonly MergePart[]): Assembly {
  const [first, ...others] = parts as [MergePart, ...MergePart[]];
  for (const other of others) {
    const cause = mismatch(first, other) ?? mismatch(other, first);
    if (!cause) continue;
    throw new InputError(
      `"${first.name}" and "${other.name}" cannot be merged: ${cause}. Merge stages that were trained from one model, with one vocabulary.`,
    );
  }
  const assemblies = parts.map(({ assembly }) => assembly);
  const tensors: Assembly['tensors'] = new Map();
  for (const name of first.assembly.tensors.keys()) {
    const formulas = assemblies.map(({ tensors }) => tensors.get(name)!);
    tensors.set(name, soleOperand(rule, formulas) ?? blend(rule, formulas));
  }
  const [embedding, head] = vocabularyTensors(first.assembly.model);
  if (assemblies.every(isTied)) tensors.set(head, tensors.get(embedding)!);
  return { ...first.assembly, tensors, files: [...new Set(assemblies.flatMap(({ files }) => files))] };
}
