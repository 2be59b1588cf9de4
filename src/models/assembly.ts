/** A model's weights and settings while adapters and merges are still being applied to it. No weight is read for that. */
import type { SourceFile } from '../data/files';
import type { ChatTemplate } from '../requests/chat';
import type { Model } from './architectures/net';
import type { Processor } from '../engine/images/idefics3';
import type { TokenizerSetup } from './tokenizer/tokenizer';
import type { Formulas } from './weights/formula';
import type { NamedFile } from './files';

export interface Assembly {
  config: Record<string, unknown>;
  model: Model;
  /** In the model's order. The head is always among them: a tied one is the embedding's own formula. */
  tensors: Formulas<SourceFile>;
  tokenizer: TokenizerSetup & { file: SourceFile };
  /** For a chat template that an adapter brings without a tokenizer. */
  specialTokens: ChatTemplate['specialTokens'];
  chatTemplate?: ChatTemplate;
  /** A model with a tower has one. */
  processor?: Processor;
  files: NamedFile[];
}

export function vocabularyTensors({ head }: Model): [embedding: string, head: string] {
  return [`${head.embedding}.weight`, `${head.module}.weight`];
}

export function isTied({ model, tensors }: Pick<Assembly, 'model' | 'tensors'>): boolean {
  const [embedding, head] = vocabularyTensors(model);
  return tensors.get(embedding) === tensors.get(head);
}

export const shapeText = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

export const isSameShape = (a: readonly number[], b: readonly number[]): boolean => a.join() === b.join();
