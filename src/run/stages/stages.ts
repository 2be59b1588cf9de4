/** From a study's stages to checkpoints. Only configs and headers are read, so this is cheap enough for every edit. */
import { once, type Folder, type Sources } from '../../data/files';
import { hubReference, pathParts } from '../../data/references';
import { adapt } from '../../models/adapters/adapt';
import { adapterBase } from '../../models/adapters/adapter';
import type { Assembly } from '../../models/assembly';
import { checkpointOf, type Checkpoint } from '../../models/checkpoint';
import { hasModelWeights, hasTokenizer, holdsAdapter } from '../../models/files';
import { merge, type MergeRule } from '../../models/merge';
import { InputError, isInputError, located, type Remedy } from '../../common/errors';
import { parentOf, pathTo } from '../../study/sequences';
import { DEFAULT_MERGE_WEIGHT, type Merge, type Study } from '../../study/study';
import { withoutRepeats } from '../../models/trainer/borrowed-files';
import { foldersIn, type OpenStages, type WithFolder } from './folders';
import { sourcesOf, type Recipe, type Source } from './identity';
import type { Substitution } from '../../result/result';
import { isSameRun, type Snapshot } from '../../models/trainer/same-run';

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

/** The model may be the adapter's base, or may hold it already, merged. */
async function checkOneReading(folder: Folder): Promise<void> {
  const base = holdsAdapter(folder) && (await hasModelWeights(folder)) ? await adapterBase(folder) : undefined;
  if (base === undefined) return;
  throw new InputError(
    `${folder.label} holds a whole model and an adapter, and nothing says whether the adapter is merged into it. ` +
      `If it is not, list the folder under "adapters" too. If it is, move adapter_config.json out of the folder, ` +
      `or list the folder under "adapters" alone, with ${base || 'its base'} as the "model".`,
  );
}

/** A model, a merge, or an adapter on one of these. It is built on demand, so a damaged one harms only what needs it. */
interface Layer {
  /** The stage that names it. */
  position: number;
  adapter?: { reference: string; below: Layer };
  build(): Promise<Built>;
}

class StageBuilder {
  private readonly layers: Promise<Layer>[] = [];

  constructor(
    private readonly study: Study,
    private readonly withFolder: WithFolder,
  ) {}

  async stage(position: number): Promise<Built> {
    return (await this.topLayer(position)).build();
  }

  private topLayer(position: number): Promise<Layer> {
    return (this.layers[position] ??= this.stack(position));
  }

  private async stack(position: number): Promise<Layer> {
    const { model, merge, adapters = [] } = this.study.stages[position]!;
    let top: Layer;
    if (model !== undefined) top = await this.modelOrAdapter(model, position);
    else if (merge) top = { position, build: once(() => this.merged(merge, position)) };
    else top = await this.topLayer(parentOf(this.study.stages, position)!);
    for (const reference of adapters) {
      const earlier = await this.earlierCheckpoint(reference, top);
      const notice =
        earlier &&
        `${earlier.reference} and ${reference} are checkpoints of one training run, so each was applied to the base, ` +
          'and not one on top of the other.';
      top = this.adapterOn(earlier?.below ?? top, reference, position, { model }, notice);
    }
    return top;
  }

  /** A checkpoint holds all that its run has learned so far, so it takes the place of another of that run. */
  private async earlierCheckpoint(reference: string, top: Layer): Promise<Layer['adapter']> {
    const snapshot = async (reference: string): Promise<Snapshot> => ({
      reference,
      folder: await this.withFolder(reference, async ({ folder }) => folder),
    });
    for (let { adapter } = top; adapter; { adapter } = adapter.below) {
      if (await isSameRun(await snapshot(adapter.reference), await snapshot(reference))) return adapter;
    }
    return undefined;
  }

  private adapterOn(below: Layer, reference: string, position: number, remedy: Remedy, notice?: string): Layer {
    const build = async (): Promise<Built> => {
      const base = await below.build();
      const substitutions = below.position === position ? base.substitutions : [];
      return this.adapted({ ...base, substitutions }, reference, remedy, notice);
    };
    return { position, adapter: { reference, below }, build: once(build) };
  }

  private async modelOrAdapter(reference: string, position: number): Promise<Layer> {
    const asModel = <T>(work: () => Promise<T>): Promise<T> =>
      mended(work, (cause) => `${cause}\nOr give the stage another "model".`, { model: reference });
    const model = await asModel(() => this.withFolder(reference, (opened) => opened.recordedBase()));
    if (model === undefined) return { position, build: once(() => asModel(() => this.model(reference, position))) };
    const base = { position, build: once(() => this.baseOf(reference, model, position)) };
    const layer = this.adapterOn(base, reference, position, { model, adapter: reference });
    // The adapter's own faults come first, since another base would not mend them.
    const check = (): Promise<unknown> => asModel(() => this.withFolder(reference, (opened) => opened.asAdapter()));
    return { ...layer, build: () => check().then(layer.build) };
  }

  private model(reference: string, position: number): Promise<Built> {
    return this.withFolder(reference, async ({ folder, asModel }) => {
      if (!this.study.stages[position]!.adapters?.includes(reference)) await checkOneReading(folder);
      const lacksTokenizer = !(await hasTokenizer(folder)) && (await hasModelWeights(folder));
      const lender = lacksTokenizer ? await this.tokenizerBefore(position) : undefined;
      const model = await asModel(this.study.precision, lender?.folder);
      const opened = 'tensors' in model ? { assembly: model } : { exported: model };
      if (lender && opened.assembly!.model.vocabulary !== lender.vocabulary) {
        throw new InputError(
          `${folder.label}: there is no tokenizer.json, and its vocabulary has another size than that of ` +
            `${lender.folder.label}. Save the tokenizer that it was trained with into this folder.`,
        );
      }
      const notice = lender && `A checkpoint that has no tokenizer was given that of ${lender.folder.label}.`;
      const source = { reference, folder, files: model.files, notice };
      return { ...opened, recipe: { kind: 'model', source, of: [] }, substitutions: [] };
    });
  }

  /** The folder with the tokenizer of the nearest stage that this one comes after. */
  private async tokenizerBefore(position: number): Promise<{ folder: Folder; vocabulary: number } | undefined> {
    for (const stage of pathTo(this.study.stages, position).slice(0, -1).reverse()) {
      // That stage reports its own fault.
      const built = this.study.stages[stage]!.outputs ? undefined : await this.stage(stage).catch(() => undefined);
      if (!built || !('assembly' in built)) continue;
      const { tokenizer, model } = built.assembly;
      const { folder } = sourcesOf(built.recipe).find(({ files }) =>
        files.some(({ file }) => file === tokenizer.file),
      )!;
      if (await hasTokenizer(folder)) return { folder, vocabulary: model.vocabulary };
    }
    return undefined;
  }

  private async baseOf(adapter: string, model: string, position: number): Promise<Built> {
    const mend = `give the stage that base as its "model", and "adapters": [${JSON.stringify(adapter)}].`;
    if (model === '') {
      throw new InputError(`the adapter ${adapter} does not name its base. Find out what it was trained on; ${mend}`, {
        model,
        adapter,
      });
    }
    return mended(
      () => this.model(model, position),
      (cause) => `the base of the adapter ${adapter} cannot be opened. ${cause}\nOr find an unquantized copy; ${mend}`,
      { model, adapter },
    );
  }

  private async adapted(base: Built, reference: string, remedy: Remedy, notice?: string): Promise<Built> {
    const onto = assemblyOf(base, 'take an adapter');
    const { folder, adapter } = await this.withFolder(reference, async ({ folder, asAdapter }) => ({
      folder,
      adapter: await withoutRepeats(await asAdapter(), folder, onto.files),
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
      recipe: { kind: 'adapter', source: { reference, folder, files: adapter.files, notice }, of: [base.recipe] },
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
