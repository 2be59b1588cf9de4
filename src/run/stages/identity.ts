/** How a stage's weights come from folders, and the hashes that follow from that. */
import type { Folder } from '../../data/files';
import { identify } from '../../models/checkpoint';
import { ADAPTER_CONFIG, type NamedFile } from '../../models/files';
import { soleOperand, type MergeRule } from '../../models/merge';
import { sha256 } from '../../common/hash';
import type { StageProvenance } from '../../result/result';

/** A model's or an adapter's folder, with the files that are used of it. */
export interface Source {
  reference: string;
  folder: Folder;
  files: NamedFile[];
  /** How it was used, where the study does not say so. */
  notice?: string;
}

export type Recipe =
  | { kind: 'model'; source: Source; of: [] }
  | { kind: 'adapter'; source: Source; of: [base: Recipe] }
  | { kind: 'merge'; rule: MergeRule; of: Recipe[] };

interface Hashes {
  /** Of all that decides a response. */
  fingerprint: string;
  /** Of what decides the weights: without a model's config, and without tokenizers. */
  weightsHash: string;
}

export type StageIdentity = Hashes & Pick<StageProvenance, 'sources'>;

/** Each step once, after those that it builds on. */
function stepsOf(recipe: Recipe, steps = new Set<Recipe>()): Set<Recipe> {
  if (steps.has(recipe)) return steps;
  for (const part of recipe.of) stepsOf(part, steps);
  return steps.add(recipe);
}

export function sourcesOf(recipe: Recipe, kind?: 'model'): Source[] {
  const steps = [...stepsOf(recipe)].filter((step) => !kind || step.kind === kind);
  const sources = new Map<string, Source>();
  for (const step of steps) {
    if (step.kind === 'merge') continue;
    // One folder may serve both as the model and as its adapter.
    const all = [...(sources.get(step.source.reference)?.files ?? []), ...step.source.files];
    const files = [...new Map(all.map((entry) => [entry.name, entry])).values()];
    sources.set(step.source.reference, { ...step.source, files });
  }
  return [...sources.values()];
}

export function folderNotices(recipe: Recipe): string[] {
  return sourcesOf(recipe).flatMap(({ folder, notice }) => [folder.warning ?? [], notice ?? []].flat());
}

/** All that can be told without hashes. */
export function isSameModel(a: Recipe, b: Recipe): boolean {
  return a.kind === 'model' && b.kind === 'model' && a.source.reference === b.source.reference;
}

const hashOf = (...parts: unknown[]): Promise<string> => sha256(JSON.stringify(parts));

const decidesWeights = ({ name }: NamedFile): boolean => name === ADAPTER_CONFIG || !/\.(json|jinja)$/.test(name);

async function hashStep(step: Recipe, parts: readonly Hashes[]): Promise<Hashes> {
  const fingerprints = parts.map(({ fingerprint }) => fingerprint);
  const weights = parts.map(({ weightsHash }) => weightsHash);
  if (step.kind === 'merge') {
    return {
      fingerprint: await hashOf(step.rule, fingerprints),
      weightsHash: soleOperand(step.rule, weights) ?? (await hashOf(step.rule, weights)),
    };
  }
  const { fingerprint } = await identify(step.source);
  const own = await identify({ files: step.source.files.filter(decidesWeights) });
  return {
    fingerprint: step.kind === 'model' ? fingerprint : await hashOf(fingerprint, fingerprints),
    weightsHash: await hashOf(own.fingerprint, weights),
  };
}

export async function identifyStage(recipe: Recipe): Promise<StageIdentity> {
  const hashes = new Map<Recipe, Hashes>();
  for (const step of stepsOf(recipe)) {
    const parts = step.of.map((part) => hashes.get(part)!);
    hashes.set(step, await hashStep(step, parts));
  }
  const sources = sourcesOf(recipe).map(async (source) => ({
    reference: source.reference,
    revision: source.folder.revision,
    files: (await identify(source)).files,
  }));
  return { ...hashes.get(recipe)!, sources: await Promise.all(sources) };
}
