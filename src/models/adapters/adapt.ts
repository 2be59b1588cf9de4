/** Applies an adapter to a model, as the adapter's library computes the two together. */
import type { SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';
import { modelOf, withVocabulary } from '../architectures/architectures';
import { shapesOf } from '../architectures/shapes';
import type { Formula } from '../weights/formula';
import { columnsOf } from '../weights/weights';
import type { Adapter, Update } from './adapter';
import type { ModuleKind } from './adapter-format';
import { isSameShape, isTied, shapeText, vocabularyTensors, type Assembly } from '../assembly';
import { fittingProcessor } from '../processor';

const CONV1D = /\.c_(attn|fc|proj)\.weight$/;
const POSITION_EMBEDDING = /\.(wpe|position_embedding)\.weight$/;

function kindOf(tensor: string, { config, model }: Assembly): ModuleKind {
  if (tensor === vocabularyTensors(model)[0] || POSITION_EMBEDDING.test(tensor)) return 'embedding';
  return config.model_type === 'gpt2' && CONV1D.test(tensor) ? 'conv1d' : 'linear';
}

/** An adapter that was trained on the bare decoder lacks its prefix, and mlx-lm calls every decoder "model". */
function nameIn({ model, tensors }: Assembly, tensor: string, key: string): string {
  const names = [model.rename?.(tensor) ?? tensor, model.prefix + tensor.replace(/^model\./, '')];
  const name = names.find((name) => tensors.has(name));
  if (name === undefined) throw new InputError(`the base has no place for its tensor ${key}`);
  return name;
}

function checkShape(what: string, found: readonly number[], wanted: readonly number[]): void {
  if (isSameShape(found, wanted)) return;
  throw new InputError(`${what} has the shape ${shapeText(found)}, where the base needs ${shapeText(wanted)}`);
}

/** Tied tensors are one, so they change together. */
function setShared(assembly: Assembly, name: string, formula: Formula<SourceFile>): void {
  const pair = vocabularyTensors(assembly.model);
  for (const tensor of pair.includes(name) && isTied(assembly) ? pair : [name]) assembly.tensors.set(tensor, formula);
}

function replaceTensors(assembly: Assembly, { replacements }: Adapter): void {
  const whole = replacements.filter(({ rows }) => !rows);
  // A copy is made of what the others leave.
  for (const { tensor, isCopy, stored } of whole.toSorted((a, b) => Number(a.isCopy) - Number(b.isCopy))) {
    const name = nameIn(assembly, tensor, stored.name);
    if (isCopy) assembly.tensors.set(name, stored);
    else setShared(assembly, name, stored);
  }
  // Tokens that were added for the training show only in the saved embedding.
  const [rows] = assembly.tensors.get(vocabularyTensors(assembly.model)[0])!.shape;
  if (rows && rows !== assembly.model.vocabulary) {
    assembly.config = withVocabulary(assembly.config, rows);
    assembly.model = modelOf(assembly.config);
  }
  for (const [name, shape] of shapesOf(assembly.model, assembly.model.head.module)) {
    checkShape(`its ${name}`, assembly.tensors.get(name)!.shape, shape);
  }
}

/** A tied head follows the embedding's trained tokens, unless it has trained tokens of its own. */
function replaceRows(assembly: Assembly, { replacements }: Adapter): void {
  const trained = replacements.flatMap(({ tensor, rows, stored }) =>
    rows ? { name: nameIn(assembly, tensor, stored.name), rows, stored } : [],
  );
  const [, head] = vocabularyTensors(assembly.model);
  const isShared = trained.every(({ name }) => name !== head);
  for (const { name, rows, stored } of trained) {
    const base = assembly.tensors.get(name)!;
    const { shape } = base;
    checkShape(`its ${stored.name}`, stored.shape, [rows.length, columnsOf(shape)]);
    const outside = rows.find((row) => row >= shape[0]!);
    if (outside !== undefined) {
      throw new InputError(`it trains the token ${outside}, and the base's ${name} has ${shape[0]} rows`);
    }
    const formula: Formula<SourceFile> = { kind: 'withRows', shape, of: [base, stored], rows };
    if (isShared) setShared(assembly, name, formula);
    else assembly.tensors.set(name, formula);
  }
}

function applyUpdate(
  assembly: Assembly,
  { module, scale, left, right, lengths, bias }: Update,
  adapter: Adapter,
): void {
  const name = nameIn(assembly, `${module}.weight`, left.name);
  const base = assembly.tensors.get(name)!;
  const { shape } = base;
  const { isTransposed, axis } = adapter.format.layoutOf(kindOf(name, assembly));
  const product = [left.shape[0]!, right.shape[1]!];
  checkShape(`its update to ${name}`, isTransposed ? product.reverse() : product, [shape[0]!, columnsOf(shape)]);

  let formula: Formula<SourceFile> = { kind: 'lowRank', shape, of: [base, left, right], scale, isTransposed };
  if (lengths) {
    checkShape(`its ${lengths.name}`, lengths.shape, [shape[axis === 'rows' ? 0 : 1]!]);
    formula = { kind: 'rescaled', shape, of: [formula, lengths], axis };
  }
  if (adapter.format.updatesTiedHead) setShared(assembly, name, formula);
  else assembly.tensors.set(name, formula);

  if (!bias) return;
  const biasName = nameIn(assembly, `${module}.bias`, bias.name);
  const baseBias = assembly.tensors.get(biasName)!;
  checkShape(`its ${bias.name}`, bias.shape, baseBias.shape);
  assembly.tensors.set(biasName, { kind: 'sum', shape: bias.shape, of: [baseBias, bias], weights: [1, scale] });
}

/** Its errors give the cause alone. Only the caller knows which base this is, and so the mend. */
export function adapt(base: Assembly, adapter: Adapter): Assembly {
  const { tokenizer, specialTokens } = adapter.text ?? base;
  const { vision } = base.model;
  const assembly: Assembly = {
    ...base,
    tensors: new Map(base.tensors),
    tokenizer: { ...tokenizer, eosIds: tokenizer.eosIds.length > 0 ? tokenizer.eosIds : base.tokenizer.eosIds },
    specialTokens,
    chatTemplate:
      adapter.text?.chatTemplate ??
      (adapter.template ? { source: adapter.template, specialTokens } : base.chatTemplate),
    processor: vision && adapter.processor ? fittingProcessor(adapter.processor, vision) : base.processor,
    files: [...new Set([...base.files, ...adapter.files])],
  };
  replaceTensors(assembly, adapter);
  replaceRows(assembly, adapter);
  for (const update of adapter.updates) applyUpdate(assembly, update, adapter);
  return assembly;
}
