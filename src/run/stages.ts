/** From a study's stages to checkpoints. Only configs and headers are read, so this is cheap enough for every edit. */
import type { Sources } from '../data/files';
import { hubReference, pathParts } from '../data/references';
import { adapt } from '../engine/checkpoint/adapt';
import type { Assembly } from '../engine/checkpoint/assembly';
import { checkpointOf, type Checkpoint } from '../engine/checkpoint/checkpoint';
import { merge, type MergeRule } from '../engine/checkpoint/merge';
import { InputError, isInputError, located, type Remedy } from '../errors';
import { parentOf } from '../study/sequences';
import { DEFAULT_MERGE_WEIGHT, type Merge, type Study } from '../study/study';
import { foldersIn, type OpenStages, type WithFolder } from './folders';
import { sourcesOf, type Recipe, type Source } from './recipe';
import type { Substitution } from './result';

export interface OpenStage {
  recipe: Recipe;
  checkpoint: Checkpoint;
  /** An export has none, so nothing can be applied to it. */
  assembly?: Assembly;
  /** Of its own adapters, not of those that it takes over from earlier stages. */
  substitutions: Substitution[];
}

type Built = Omit<OpenStage, 'checkpoint' | 'assembly'> & ({ assembly: Assembly } | { exported: Checkpoint });

async function mended<T>(work: () => Promise<T>, reword: (cause: string) => string, remedy: Remedy): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isInputError(error) ? new InputError(reword(error.message), { ...error.remedy, ...remedy }) : error;
  }
}

function assemblyOf(built: Built, purpose: string): Assembly {
  if ('assembly' in built) return built.assembly;
  throw new InputError(
    `${sourcesOf(built.recipe)[0]!.folder.label} is an ONNX export, which cannot ${purpose}. Use its safetensors checkpoint.`,
  );
}

/** A base is recorded as the trainer's machine knew it, so two names agree where one ends with the other. */
function isRecordedBase(recorded: string, { reference, folder }: Source): boolean {
  const [wanted, used] = [hubReference(recorded), hubReference(reference)];
  if (wanted && used && ![used.revision, folder.revision, 'main'].includes(wanted.revision)) return false;
  const [a, b] = [wanted?.repository ?? recorded, used?.repository ?? reference].map((path) =>
    pathParts(path.toLowerCase()).reverse(),
  ) as [string[], string[]];
  return a.slice(0, b.length).every((part, index) => part === b[index]);
}

class StageBuilder {
  private readonly built: Promise<Built>[] = [];

  constructor(
    private readonly study: Study,
    private readonly withFolder: WithFolder,
  ) {}

  stage(position: number): Promise<Built> {
    return (this.built[position] ??= this.build(position));
  }

  private async build(position: number): Promise<Built> {
    const { model, merge, adapters = [] } = this.study.stages[position]!;
    let built: Built;
    if (model !== undefined) built = await this.modelOrAdapter(model);
    else if (merge) built = await this.merged(merge, position);
    else built = { ...(await this.stage(parentOf(this.study.stages, position)!)), substitutions: [] };
    for (const adapter of adapters) built = await this.adapted(built, adapter, { model });
    return built;
  }

  private async modelOrAdapter(reference: string): Promise<Built> {
    const asModel = <T>(work: () => Promise<T>): Promise<T> =>
      mended(work, (cause) => `${cause}\nOr give the stage another "model".`, { model: reference });
    const base = await asModel(() => this.withFolder(reference, (opened) => opened.recordedBase()));
    if (base === undefined) return asModel(() => this.model(reference));
    // The adapter's own faults come first, since another base would not mend them.
    await asModel(() => this.withFolder(reference, (opened) => opened.asAdapter()));
    return this.adapted(await this.baseOf(reference), reference, { model: base, adapter: reference });
  }

  private model(reference: string): Promise<Built> {
    return this.withFolder(reference, async ({ folder, asExport, asModel }) => {
      const exported = await asExport(this.study.precision);
      const opened = exported ? { exported } : { assembly: await asModel() };
      const source = { reference, folder, files: (opened.exported ?? opened.assembly).files };
      return { ...opened, recipe: { kind: 'model', source, of: [] }, substitutions: [] };
    });
  }

  private async baseOf(adapter: string): Promise<Built> {
    const { recordedBase: model } = await this.withFolder(adapter, (opened) => opened.asAdapter());
    const mend = `give the stage that base as its "model", and "adapters": [${JSON.stringify(adapter)}].`;
    if (model === '') {
      throw new InputError(`the adapter ${adapter} does not name its base. Find out what it was trained on; ${mend}`, {
        model,
        adapter,
      });
    }
    return mended(
      () => this.model(model),
      (cause) => `the base of the adapter ${adapter} cannot be opened. ${cause}\nOr find an unquantized copy; ${mend}`,
      { model, adapter },
    );
  }

  private async adapted(base: Built, reference: string, remedy: Remedy): Promise<Built> {
    const onto = assemblyOf(base, 'take an adapter');
    const { folder, adapter } = await this.withFolder(reference, async ({ folder, asAdapter }) => ({
      folder,
      adapter: await asAdapter(),
    }));
    const recorded = adapter.recordedBase;
    const models = sourcesOf(base.recipe, 'model');
    const used = models[0]!.reference;
    const mend = recorded
      ? `It names ${recorded} as its base: give the stage the model that it was trained on as its "model".`
      : 'Give the stage the model that it was trained on as its "model".';
    const isSubstituted = recorded !== '' && !models.some((model) => isRecordedBase(recorded, model));
    return {
      assembly: await mended(
        async () => adapt(onto, adapter),
        (cause) => `the adapter ${folder.label} does not fit ${used}: ${cause}. ${mend}`,
        remedy,
      ),
      recipe: { kind: 'adapter', source: { reference, folder, files: adapter.files }, of: [base.recipe] },
      substitutions: [...base.substitutions, ...(isSubstituted ? [{ adapter: reference, recorded, used }] : [])],
    };
  }

  private async merged({ method, of, weight = DEFAULT_MERGE_WEIGHT }: Merge, position: number): Promise<Built> {
    const { stages } = this.study;
    const rule: MergeRule = method === 'model_stock' ? { method } : { method, weight };
    const positions = of.map((name) => stages.findIndex((stage) => stage.name === name));
    if (method === 'model_stock') {
      const base = parentOf(stages, position)!;
      if (positions.includes(base)) {
        throw new InputError(
          `Model Stock's base is the stage that it comes after, and "${stages[base]!.name}" is one of those it merges. ` +
            'Set "after" to the stage that they were trained from.',
        );
      }
      positions.push(base);
    }
    const parts = await Promise.all(positions.map((part) => this.stage(part)));
    const assembly = merge(
      rule,
      parts.map((part, index) => ({ name: stages[positions[index]!]!.name, assembly: assemblyOf(part, 'be merged') })),
    );
    // Then it is its first stage in all, and takes over that stage's responses.
    if (method !== 'model_stock' && weight === 0) return { ...parts[0]!, substitutions: [] };
    return { assembly, recipe: { kind: 'merge', rule, of: parts.map(({ recipe }) => recipe) }, substitutions: [] };
  }
}

/** A stage with `outputs` has no checkpoint. */
export function openStages(study: Study, sources: Sources, known: OpenStages): Promise<OpenStage | undefined>[] {
  const builder = new StageBuilder(study, foldersIn(sources, known));
  return study.stages.map(({ name, outputs }, position) =>
    located(`Stage "${name}"`, async () => {
      if (outputs) return undefined;
      const built = await builder.stage(position);
      const { recipe, substitutions } = built;
      return 'assembly' in built
        ? { recipe, substitutions, assembly: built.assembly, checkpoint: checkpointOf(built.assembly) }
        : { recipe, substitutions, checkpoint: built.exported };
    }),
  );
}
