/** Opens the model of each stage. Only configs and headers are read, so the page can do this after every edit. */
import { once, type Folder, type Sources } from '../../data/files';
import { hubReference, pathParts } from '../../data/references';
import { adapt } from '../../models/adapters/adapt';
import { adapterIn } from '../../models/adapters/adapter';
import { asQloraFault } from '../../models/bitsandbytes';
import { checkpointOf } from '../../models/checkpoint';
import { hasModelWeights, hasTokenizer, holdsAdapter } from '../../models/files';
import { merge, type MergeRule } from '../../models/merge';
import { InputError, isInputError, located, type Remedy } from '../../common/errors';
import { isQuantizedType } from '../../study/exported';
import { parentOf, pathTo } from '../../study/sequences';
import { DEFAULT_MERGE_WEIGHT, type Merge, type Study } from '../../study/study';
import { withoutRepeats } from '../../models/trainer/borrowed-files';
import { withFolder, type FolderCache } from './folders';
import type { Servers } from './served';
import { foldersOf, stepsOf, type Model, type OpenStage, type StageFolder, type Weights } from './source';
import { isSameRun, type Snapshot } from '../../models/trainer/same-run';

/** Adds advice to an InputError that `work` throws. */
async function reworded<T>(work: () => Promise<T>, reword: (cause: string) => string, remedy: Remedy): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isInputError(error) ? new InputError(reword(error.message), { ...error.remedy, ...remedy }) : error;
  }
}

/** For an adapter's base, a full-precision model is a better mend than a conversion. */
function asBase(reference: string, adapter?: string): (error: unknown) => never {
  return (error) => {
    throw (isInputError(error) && asQloraFault(reference, error, adapter)) || error;
  };
}

function weightsOf(model: Model, purpose: string): Weights {
  if (model.kind !== 'export' && (model.kind !== 'checkpoint' || !model.assembly.ggufType)) return model;
  const form = model.kind === 'export' ? 'an ONNX export' : 'a GGUF file';
  throw new InputError(
    `${model.own.folder.label} is ${form}, which cannot ${purpose}. Use its safetensors checkpoint.`,
  );
}

/** An adapter names its base by the path on the trainer's machine, so two names agree if one ends with the other. */
function isRecordedBase(recorded: string, { reference, folder }: StageFolder): boolean {
  const [wanted, used] = [hubReference(recorded), hubReference(reference)];
  if (wanted && used && ![used.revision, folder.revision, 'main'].includes(wanted.revision)) return false;
  const [a, b] = [wanted?.repository ?? recorded, used?.repository ?? reference].map((path) =>
    pathParts(path.toLowerCase()).reverse(),
  ) as [string[], string[]];
  return a.slice(0, b.length).every((part, index) => part === b[index]);
}

/** Refuses a folder with both a model and an adapter, since the adapter may or may not be merged into the model. */
async function checkUnambiguous(folder: Folder): Promise<void> {
  const adapter = holdsAdapter(folder) && (await hasModelWeights(folder)) ? await adapterIn(folder) : undefined;
  if (!adapter) return;
  throw new InputError(
    `${folder.label} holds a whole model and an adapter, and nothing says whether the adapter is merged into it. ` +
      `If it is not, list the folder under "adapters" too. If it is, move adapter_config.json out of the folder, ` +
      `or list the folder under "adapters" alone, with ${adapter.base ?? 'its base'} as the "model".`,
  );
}

/** A checkpoint, a merge, or an adapter on top of one. It is built on demand, so damage harms only the stages on it. */
interface Layer {
  /** The stage that names it. */
  position: number;
  adapter?: { reference: string; below: Layer };
  build(): Promise<Model>;
}

class StageBuilder {
  private readonly layers: Promise<Layer>[] = [];

  constructor(
    private readonly study: Study,
    private readonly files: { sources: Sources; folders: FolderCache },
  ) {}

  async stage(position: number): Promise<Model> {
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

  /** A trainer's checkpoint holds all that its run has learned so far, so it replaces an earlier one of the same run. */
  private async earlierCheckpoint(reference: string, top: Layer): Promise<Layer['adapter']> {
    const snapshot = async (reference: string): Promise<Snapshot> => ({
      reference,
      folder: await withFolder(reference, this.files, async ({ folder }) => folder),
    });
    for (let { adapter } = top; adapter; { adapter } = adapter.below) {
      if (await isSameRun(await snapshot(adapter.reference), await snapshot(reference))) return adapter;
    }
    return undefined;
  }

  private adapterOn(below: Layer, reference: string, position: number, remedy: Remedy, notice?: string): Layer {
    const build = async (): Promise<Model> => {
      const base = weightsOf(await below.build(), 'take an adapter');
      const adapted = await this.adapted(base, reference, remedy, notice);
      if (below.position === position) adapted.substitutions.unshift(...base.substitutions);
      return adapted;
    };
    return { position, adapter: { reference, below }, build: once(build) };
  }

  private async modelOrAdapter(reference: string, position: number): Promise<Layer> {
    const { stages } = this.study;
    const isBase = stages.some(
      ({ model, merge, adapters }, stage) =>
        adapters?.length && (model ?? (merge ? undefined : stages[parentOf(stages, stage)!]?.model)) === reference,
    );
    const asModel = <T>(work: () => Promise<T>): Promise<T> => {
      const opened = reworded(work, (cause) => `${cause}\nOr give the stage another "model".`, { model: reference });
      return isBase ? opened.catch(asBase(reference)) : opened;
    };
    const adapter = await asModel(() => withFolder(reference, this.files, (opened) => opened.loneAdapter()));
    if (!adapter) return { position, build: once(() => asModel(() => this.model(reference, position))) };
    const base = { position, build: once(() => this.baseOf(reference, adapter.base, position)) };
    const layer = this.adapterOn(base, reference, position, { model: adapter.base, adapter: reference });
    // The adapter's own faults come first, since another base would not mend them.
    const check = (): Promise<unknown> =>
      asModel(() => withFolder(reference, this.files, (opened) => opened.asAdapter()));
    return { ...layer, build: () => check().then(layer.build) };
  }

  private model(reference: string, position: number): Promise<Model> {
    return withFolder(reference, this.files, async ({ folder, asModel }) => {
      if (!this.study.stages[position]!.adapters?.includes(reference)) await checkUnambiguous(folder);
      const lacksTokenizer = !(await hasTokenizer(folder)) && (await hasModelWeights(folder));
      const lender = lacksTokenizer ? await this.tokenizerBefore(position) : undefined;
      const opened = await asModel(this.study.precision, lender?.folder);
      const notice = lender && `A checkpoint that has no tokenizer was given that of ${lender.folder.label}.`;
      const own = { reference, folder, files: opened.files, notice };
      if (!('tensors' in opened)) return { kind: 'export', own, checkpoint: opened };
      if (this.study.precision === 'q4' && isQuantizedType(opened.ggufType)) {
        throw new InputError(
          `${folder.label}: it is quantized already, to ${opened.ggufType}, and q4 would add a loss that the file does not have. ` +
            'Set the precision to q8 or f32.',
        );
      }
      if (lender && opened.model.vocabulary !== lender.vocabulary) {
        throw new InputError(
          `${folder.label}: there is no tokenizer.json, and its vocabulary has another size than that of ` +
            `${lender.folder.label}. Save the tokenizer that it was trained with into this folder.`,
        );
      }
      return { kind: 'checkpoint', own, assembly: opened, substitutions: [] };
    });
  }

  /** The folder with the tokenizer of the nearest stage that this one comes after. */
  private async tokenizerBefore(position: number): Promise<{ folder: Folder; vocabulary: number } | undefined> {
    for (const stage of pathTo(this.study.stages, position).slice(0, -1).reverse()) {
      // A stage that fails to open reports its own fault.
      const { outputs, endpoint } = this.study.stages[stage]!;
      const built = outputs || endpoint ? undefined : await this.stage(stage).catch(() => undefined);
      if (!built || built.kind === 'export' || built.assembly.ggufType) continue;
      const { tokenizer, model } = built.assembly;
      const { folder } = foldersOf(built).find(({ files }) => files.some(({ file }) => file === tokenizer.file))!;
      if (await hasTokenizer(folder)) return { folder, vocabulary: model.vocabulary };
    }
    return undefined;
  }

  private async baseOf(adapter: string, model: string | undefined, position: number): Promise<Model> {
    const mend = `give the stage that base as its "model", and "adapters": [${JSON.stringify(adapter)}].`;
    if (model === undefined) {
      const cause = `the adapter ${adapter} does not name its base.`;
      // The remedy's model is empty and not absent, so that the page still asks for one.
      throw new InputError(`${cause} Find out what it was trained on; ${mend}`, { model: '', adapter });
    }
    return reworded(
      () => this.model(model, position),
      (cause) => `the base of the adapter ${adapter} cannot be opened. ${cause}\nOr find an unquantized copy; ${mend}`,
      { model, adapter },
    ).catch(asBase(model, adapter));
  }

  private async adapted(base: Weights, reference: string, remedy: Remedy, notice?: string): Promise<Weights> {
    const { folder, adapter } = await withFolder(reference, this.files, async ({ folder, asAdapter }) => ({
      folder,
      adapter: await withoutRepeats(await asAdapter(), folder, base.assembly.files),
    }));
    const recorded = adapter.recordedBase;
    const models = [...stepsOf(base)].flatMap((step) => (step.kind === 'checkpoint' ? step.own : []));
    const used = models[0]!.reference;
    const mend = recorded
      ? `It names ${recorded} as its base: give the stage the model that it was trained on as its "model".`
      : 'Give the stage the model that it was trained on as its "model".';
    const isSubstituted = recorded !== undefined && !models.some((model) => isRecordedBase(recorded, model));
    const misfit = (cause: string): string => `the adapter ${folder.label} does not fit ${used}: ${cause}. ${mend}`;
    const assembly = await reworded(async () => adapt(base.assembly, adapter), misfit, remedy);
    const substitutions = isSubstituted ? [{ adapter: reference, recorded, used }] : [];
    const own = { reference, folder, files: adapter.files, notice };
    return { kind: 'adapters', own, adapter, base, assembly, substitutions };
  }

  private async merged({ method, of, weight = DEFAULT_MERGE_WEIGHT }: Merge, position: number): Promise<Model> {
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
    const models = await Promise.all(positions.map((part) => this.stage(part)));
    const parts = models.map((model) => weightsOf(model, 'be merged'));
    const named = parts.map(({ assembly }, index) => ({ name: stages[positions[index]!]!.name, assembly }));
    const assembly = merge(rule, named);
    // At weight 0 the merge equals its first part, so it can use that part's stored responses.
    if (method !== 'model_stock' && weight === 0) return { ...parts[0]!, substitutions: [] };
    return { kind: 'merge', rule, parts, assembly, substitutions: [] };
  }
}

export function openStages(
  study: Study,
  sources: Sources,
  folders: FolderCache,
  servers: Servers = [],
): Promise<OpenStage>[] {
  const builder = new StageBuilder(study, { sources, folders });
  return study.stages.map(({ name, outputs }, position) =>
    located(`Stage "${name}"`, async () => {
      if (outputs) return { kind: 'outputs' };
      if (servers[position]) return { kind: 'server', server: servers[position] };
      const model = await builder.stage(position);
      return model.kind === 'export' ? model : { ...model, checkpoint: checkpointOf(model.assembly) };
    }),
  );
}
