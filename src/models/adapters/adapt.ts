/** Applies an adapter to a model, so that the result computes what the adapter's own library would. */
import type { SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';
import { modelOf, withVocabulary } from '../architectures/architectures';
import { shapesOf } from '../architectures/shapes';
import type { Formula } from '../weights/formula';
import { columnsOf } from '../weights/weights';
import type { Adapter, Update } from './adapter';
import type { ModuleKind } from './adapter-format';
import { isSameShape, isTied, shapeText, vocabularyTensors, type Assembly } from '../assembly';
import { processorFor } from '../processors/saved';

const CONV1D = /\.c_(attn|fc|proj)\.weight$/;
const OTHER_EMBEDDING = /\.(wpe|position_embedding|pos_embed|embed_tokens_per_layer)\.weight$/;

function kindOf(tensor: string, { config, model }: Assembly): ModuleKind {
  if (tensor === vocabularyTensors(model)[0] || OTHER_EMBEDDING.test(tensor)) return 'embedding';
  return config.model_type === 'gpt2' && CONV1D.test(tensor) ? 'conv1d' : 'linear';
}

/** An adapter that was trained on the bare decoder lacks the decoder's prefix, and mlx-lm calls every decoder "model". */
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

/** With `keepsTie`, a tied embedding and head change together. */
function setTensor(assembly: Assembly, name: string, formula: Formula<SourceFile>, keepsTie: boolean): void {
  const pair = vocabularyTensors(assembly.model);
  const names = keepsTie && pair.includes(name) && isTied(assembly) ? pair : [name];
  for (const tensor of names) assembly.tensors.set(tensor, formula);
}

function replaceTensors(assembly: Assembly, { replacements }: Adapter): void {
  const whole = replacements.filter(({ rows }) => !rows);
  // Separate copies come last, so that a change to a tied tensor does not overwrite them.
  for (const { tensor, isCopy, stored } of whole.toSorted((a, b) => Number(a.isCopy) - Number(b.isCopy))) {
    setTensor(assembly, nameIn(assembly, tensor, stored.name), stored, !isCopy);
  }
  // Tokens that were added for the training show only in the saved embedding.
  const [rows] = assembly.tensors.get(vocabularyTensors(assembly.model)[0])!.shape;
  if (rows && rows !== assembly.model.vocabulary) {
    assembly.config = withVocabulary(assembly.config, rows);
    assembly.model = modelOf(assembly.config);
  }
  for (const [name, shape] of shapesOf(assembly.model)) {
    checkShape(`its ${name}`, assembly.tensors.get(name)!.shape, shape);
  }
}

/** A tied head follows the embedding's trained tokens, unless it has trained tokens of its own. */
function replaceRows(assembly: Assembly, { replacements }: Adapter): void {
  const trained = replacements.flatMap(({ tensor, rows, stored }) =>
    rows ? { name: nameIn(assembly, tensor, stored.name), rows, stored } : [],
  );
  const [, head] = vocabularyTensors(assembly.model);
  const keepsTie = trained.every(({ name }) => name !== head);
  for (const { name, rows, stored } of trained) {
    const base = assembly.tensors.get(name)!;
    const { shape } = base;
    checkShape(`its ${stored.name}`, stored.shape, [rows.length, columnsOf(shape)]);
    const outside = rows.find((row) => row >= shape[0]!);
    if (outside !== undefined) {
      throw new InputError(`it trains the token ${outside}, and the base's ${name} has ${shape[0]} rows`);
    }
    setTensor(assembly, name, { kind: 'withRows', shape, of: [base, stored], rows }, keepsTie);
  }
}

function applyUpdate(assembly: Assembly, update: Update, { format }: Adapter): void {
  const { module, scale, left, right, lengths, bias } = update;
  const name = nameIn(assembly, `${module}.weight`, left.name);
  const base = assembly.tensors.get(name)!;
  const { shape } = base;
  const { isTransposed, axis } = format.layoutOf(kindOf(name, assembly));
  const product = [left.shape[0]!, right.shape[1]!];
  checkShape(`its update to ${name}`, isTransposed ? product.reverse() : product, [shape[0]!, columnsOf(shape)]);

  let formula: Formula<SourceFile> = { kind: 'lowRank', shape, of: [base, left, right], scale, isTransposed };
  if (lengths) {
    checkShape(`its ${lengths.name}`, lengths.shape, [shape[axis === 'rows' ? 0 : 1]!]);
    formula = { kind: 'rescaled', shape, of: [formula, lengths], axis };
  }
  setTensor(assembly, name, formula, format.updatesTiedHead);

  if (!bias) return;
  const biasName = nameIn(assembly, `${module}.bias`, bias.name);
  const baseBias = assembly.tensors.get(biasName)!;
  checkShape(`its ${bias.name}`, bias.shape, baseBias.shape);
  assembly.tensors.set(biasName, { kind: 'sum', shape: bias.shape, of: [baseBias, bias], weights: [1, scale] });
}

/** Leaves out the changes to parts that are not run, such as a tower, which text never passes through. */
function partInUse(adapter: Adapter, { model, tensors }: Assembly): Adapter {
  const isUsed = (tensor: string): boolean => {
    const name = model.rename?.(tensor) ?? tensor;
    return tensors.has(name) || !model.unused?.test(name);
  };
  return {
    ...adapter,
    updates: adapter.updates.filter(({ module }) => isUsed(`${module}.weight`)),
    replacements: adapter.replacements.filter(({ tensor }) => isUsed(tensor)),
  };
}

/** Its errors give only the cause. The caller knows which base this is, and adds what to do. */
export function adapt(base: Assembly, adapter: Adapter): Assembly {
  const { tokenizer, specialTokens } = adapter.text ?? base;
  const { vision } = base.model;
  const own = vision && adapter.processor && processorFor(adapter.processor, vision, (cause) => new InputError(cause));
  const assembly: Assembly = {
    ...base,
    tensors: new Map(base.tensors),
    tokenizer: { ...tokenizer, eosIds: tokenizer.eosIds.length > 0 ? tokenizer.eosIds : base.tokenizer.eosIds },
    specialTokens,
    chatTemplate:
      adapter.text?.chatTemplate ??
      (adapter.template ? { source: adapter.template, specialTokens } : base.chatTemplate),
    processor: own ?? base.processor,
    files: [...new Set([...base.files, ...adapter.files])],
  };
  const used = partInUse(adapter, base);
  replaceTensors(assembly, used);
  replaceRows(assembly, used);
  for (const update of used.updates) applyUpdate(assembly, update, used);
  return assembly;
}
