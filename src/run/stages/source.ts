/** Where a stage's responses come from, and the hashes that identify a stage by the content of its files. */
import { sha256 } from '../../common/hash';
import type { Folder } from '../../data/files';
import type { Adapter } from '../../models/adapters/adapter';
import type { Assembly } from '../../models/assembly';
import { identify, type Blueprint, type Checkpoint } from '../../models/checkpoint';
import { ADAPTER_CONFIG, type NamedFile } from '../../models/files';
import { soleOperand, type MergeRule } from '../../models/merge';
import type { StageProvenance, Substitution } from '../../result/result';
import type { ServedModel } from '../../servers/open';

/** A model's or an adapter's folder, with those of its files that the stage uses. */
export interface StageFolder {
  reference: string;
  folder: Folder;
  files: NamedFile[];
  /** Tells the user how the folder was used, if the study does not make that plain. */
  notice?: string;
}

/** A model whose tensors can be read, so it can take adapters, be merged and be quantized. */
export type Weights = {
  assembly: Assembly;
  /** This stage's own adapters that were applied to another base than the one they name. */
  substitutions: Substitution[];
} & (
  | { kind: 'checkpoint'; own: StageFolder }
  | { kind: 'adapters'; own: StageFolder; adapter: Adapter; base: Weights }
  | { kind: 'merge'; rule: MergeRule; parts: Weights[] }
);

/** A model that can only be run as it is. */
export interface OnnxExport {
  kind: 'export';
  own: StageFolder;
  checkpoint: Checkpoint;
}

export type Model = Weights | OnnxExport;
export type WeightsStage = Weights & { checkpoint: Checkpoint<Blueprint> };
/** A stage that an engine can run. */
export type ModelStage = WeightsStage | OnnxExport;
/** A stage that a server runs. */
export interface ServerStage {
  kind: 'server';
  server: ServedModel;
}
/** An `outputs` stage takes its answers from predictions files. A `damaged` one could not be opened. */
export type OpenStage = ModelStage | ServerStage | { kind: 'outputs' } | { kind: 'damaged'; fault: string };

/** Whether requests are put to it, here or on a server. */
export const isAsked = <T extends OpenStage>(stage: T): stage is T & (ModelStage | ServerStage) =>
  stage.kind !== 'outputs' && stage.kind !== 'damaged';

/** Whether it runs on this machine. */
export const hasModel = <T extends OpenStage>(stage: T): stage is T & ModelStage =>
  isAsked(stage) && stage.kind !== 'server';

export const hasWeights = <T extends OpenStage>(stage: T): stage is T & WeightsStage =>
  hasModel(stage) && stage.kind !== 'export';

export function withBlueprint<T extends ModelStage>(
  stage: T,
  change: Partial<Pick<Blueprint, 'tokenizer' | 'adaptedInRun'>>,
): T {
  return { ...stage, checkpoint: { ...stage.checkpoint, blueprint: { ...stage.checkpoint.blueprint, ...change } } };
}

const inputsOf = (model: Model): Weights[] =>
  model.kind === 'merge' ? model.parts : model.kind === 'adapters' ? [model.base] : [];

/** The model and all that it is built from, each once and after its own inputs. */
export function stepsOf(model: Model, steps = new Set<Model>()): Set<Model> {
  if (steps.has(model)) return steps;
  for (const input of inputsOf(model)) stepsOf(input, steps);
  return steps.add(model);
}

export function foldersOf(model: Model): StageFolder[] {
  const folders = new Map<string, StageFolder>();
  for (const step of stepsOf(model)) {
    if (step.kind === 'merge') continue;
    // One folder may serve both as the model and as its adapter.
    const all = [...(folders.get(step.own.reference)?.files ?? []), ...step.own.files];
    const files = [...new Map(all.map((entry) => [entry.name, entry])).values()];
    folders.set(step.own.reference, { ...step.own, files });
  }
  return [...folders.values()];
}

export function folderNotices(model: Model): string[] {
  return foldersOf(model).flatMap(({ folder, notice }) => [folder.warning ?? [], notice ?? []].flat());
}

interface Hashes {
  /** Covers everything that decides a response. */
  fingerprint: string;
  /** Covers only what decides the weights, so it leaves out the model's config and the tokenizer. */
  weightsHash: string;
}

export type StageIdentity = Hashes & Pick<StageProvenance, 'sources'>;

const hashOf = (...parts: unknown[]): Promise<string> => sha256(JSON.stringify(parts));

const decidesWeights = ({ name }: NamedFile): boolean => name === ADAPTER_CONFIG || !/\.(json|jinja)$/.test(name);

async function hashStep(step: Model, inputs: readonly Hashes[]): Promise<Hashes> {
  const fingerprints = inputs.map(({ fingerprint }) => fingerprint);
  const weights = inputs.map(({ weightsHash }) => weightsHash);
  if (step.kind === 'merge') {
    return {
      fingerprint: await hashOf(step.rule, fingerprints),
      weightsHash: soleOperand(step.rule, weights) ?? (await hashOf(step.rule, weights)),
    };
  }
  const { fingerprint } = await identify(step.own);
  const ofWeights = await identify({ files: step.own.files.filter(decidesWeights) });
  return {
    fingerprint: step.kind === 'adapters' ? await hashOf(fingerprint, fingerprints) : fingerprint,
    weightsHash: await hashOf(ofWeights.fingerprint, weights),
  };
}

export async function identifyStage(stage: ModelStage | ServerStage): Promise<StageIdentity> {
  if (stage.kind === 'server') {
    const { model, endpoint, fingerprint, weightsHash = fingerprint } = stage.server;
    return { fingerprint, weightsHash, sources: [{ reference: `${model} at ${endpoint}`, files: [] }] };
  }
  const hashes = new Map<Model, Hashes>();
  for (const step of stepsOf(stage)) {
    const inputs = inputsOf(step).map((input) => hashes.get(input)!);
    hashes.set(step, await hashStep(step, inputs));
  }
  const sources = foldersOf(stage).map(async (used) => ({
    reference: used.reference,
    revision: used.folder.revision,
    files: (await identify(used)).files,
  }));
  const { fingerprint, weightsHash } = hashes.get(stage)!;
  // Tokenization that a stage takes from an earlier one decides its responses, just as its own files do.
  const { shared } = stage.checkpoint.blueprint.tokenizer;
  return {
    fingerprint: shared ? await hashOf(fingerprint, shared) : fingerprint,
    weightsHash,
    sources: await Promise.all(sources),
  };
}
