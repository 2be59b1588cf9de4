/** One LoRA as PEFT saves it. Several updates to a matrix become one, whose rank is the sum of theirs. */
import { Memo } from '../common/memo';
import { sum } from '../common/numbers';
import { InputError } from '../common/errors';
import type { SourceFile } from '../data/files';
import { hubReference } from '../data/references';
import type { Adapter as Factors } from '../engine/backend';
import { readAdapter } from '../engine/weights/adapters';
import { transposed } from '../engine/weights/matrices';
import { recordDecoder } from '../models/architectures/net';
import { ofKind, type Operation, type Weight } from '../models/architectures/operations';
import { allOperations } from '../models/architectures/shapes';
import { ADAPTER_CONFIG } from '../models/files';
import type { LowRank } from '../models/weights/formula';
import { splitAdapters } from '../models/weights/split';
import { columnsOf, notFinite } from '../models/weights/weights';
import { allFinite } from '../models/weights/widen';
import { stepsOf, type Weights } from '../run/stages/source';
import { checkpointUnder, completeOf } from './complete';
import { exactJson, jsonFile, safetensorsFile, type Files, type Json, type SavedTensor } from './files';
import { moduleName } from './model';

const WEIGHTS_FILE = 'adapter_model.safetensors';

interface Lora {
  weight: Weight;
  rank: number;
  /** The updates that it is made of, unless its factors were given. */
  updates?: LowRank<SourceFile>[];
  /** PEFT multiplies the product of the factors by `scale`, so they are divided by it. */
  factors(scale: number): Promise<Factors>;
}

/** The config, and for each LoRA its module and the scale that the config gives it. */
interface Layout {
  config: Json;
  modules: { module: string; scale: number }[];
}

const linearWeights = (operations: Operation[]): Map<string, Weight> =>
  new Map(ofKind(operations, 'linear').map(({ weight }) => [weight.name, weight]));

/** Undefined unless the stage has LoRAs, and differs from its checkpoint in nothing else. */
export function plainLoras(stage: Weights): Lora[] | undefined {
  if (stage.kind === 'checkpoint') return undefined;
  const [own, checkpoint] = [completeOf(stage), completeOf(checkpointUnder(stage))];
  const linear = linearWeights(allOperations(own.model));
  const loras: Lora[] = [];
  for (const [name, formula] of own.tensors) {
    const { base, updates } = splitAdapters(formula);
    if (base !== checkpoint.tensors.get(name)) return undefined;
    if (updates.length === 0) continue;
    // In a part that is not run, only the adapter's names tell an embedding from a linear layer.
    const isLinear = stage.assembly.tensors.has(name)
      ? linear.has(name)
      : !updates.some(({ of }) => of[1].name.includes('.lora_embedding_'));
    if (!isLinear) return undefined;
    const weight = linear.get(name) ?? { name, shape: formula.shape };
    const factors = (scale: number): Promise<Factors> =>
      readAdapter(
        weight,
        updates.map((update) => ({ ...update, scale: update.scale / scale })),
        (file, start, end) => file.read(start, end),
      );
    loras.push({ weight, rank: sum(updates.map(({ of }) => of[2].shape[0]!)), updates, factors });
  }
  return loras.length > 0 ? loras : undefined;
}

function sidesOf({ shape, isTransposed }: Weight): [inputs: number, outputs: number] {
  return isTransposed ? [shape[0]!, columnsOf(shape)] : [columnsOf(shape), shape[0]!];
}

/** The factors are copied, since a fit may go on to change them. */
function withGiven(stage: Weights, own: readonly Lora[], given: ReadonlyMap<string, Factors>): Lora[] {
  const { model } = stage.assembly;
  const [decoder, linear] = [linearWeights(recordDecoder(model)), linearWeights(allOperations(model))];
  const loras = [...given].flatMap(([name, factors]): Lora[] => {
    const [weight, rank, down, up] = [linear.get(name), factors.rank, factors.down.slice(), factors.up.slice()];
    if (rank === 0) return [];
    if (!weight || sidesOf(weight).join() !== [down.length / rank, up.length / rank].join()) {
      throw new Error(`the factors for ${name} fit no linear layer`);
    }
    if (!allFinite(down) || !allFinite(up)) throw notFinite(`${name}, with its adapter,`);
    // Reading the adapter folds the scale into this same side again.
    const [side, values] = weight.isTransposed ? ['down', down] : ['up', up];
    return [
      { weight, rank, factors: async (scale) => ({ rank, down, up, [side]: values.map((value) => value / scale) }) },
    ];
  });
  return [...loras, ...own.filter(({ weight: { name } }) => !decoder.has(name) && !given.has(name))];
}

/** The user's own config and names, if all comes from one PEFT adapter, and has its modules and its ranks. */
async function ownLayout(stage: Weights, own: readonly Lora[], loras: readonly Lora[]): Promise<Layout | undefined> {
  const steps = [...stepsOf(stage)].filter((step) => step.kind === 'adapters');
  const { format, updates = [], files = [] } = steps[0]?.adapter ?? {};
  if (steps.length !== 1 || format!.weightsFile !== WEIGHTS_FILE || updates.length !== loras.length) return undefined;
  const byFactor = new Map(updates.map((update) => [update.left, update]));
  const byWeight = new Map(own.map(({ weight, updates }) => [weight.name, byFactor.get(updates![0]!.of[1])]));
  const modules = loras.flatMap(({ weight, rank }) => {
    const update = byWeight.get(weight.name);
    return update && update.scale !== 0 && update.right.shape[0] === rank ? update : [];
  });
  if (modules.length < loras.length) return undefined;
  return { config: await exactJson(files.find(({ name }) => name === ADAPTER_CONFIG)!.file), modules };
}

/** Each alpha equals its rank, so the scale is 1 even in a server that reads no patterns. */
function newLayout({ assembly }: Weights, loras: readonly Lora[]): Layout {
  const names = loras.map(({ weight }) => moduleName(assembly, weight.name).replace(/\.weight$/, ''));
  const r = Math.max(...loras.map(({ rank }) => rank));
  const pattern = Object.fromEntries(loras.flatMap(({ rank }, lora) => (rank === r ? [] : [[names[lora]!, rank]])));
  const config = {
    peft_type: 'LORA',
    task_type: 'CAUSAL_LM',
    r,
    lora_alpha: r,
    rank_pattern: pattern,
    alpha_pattern: pattern,
    lora_dropout: 0,
    bias: 'none',
    fan_in_fan_out: loras.some(({ weight }) => weight.isTransposed),
    target_modules: names,
  };
  return { config, modules: names.map((module) => ({ module, scale: 1 })) };
}

/** `own` are the stage's plain LoRAs, if it is made of such. */
export async function adapterFiles(
  stage: Weights,
  own: readonly Lora[],
  given: ReadonlyMap<string, Factors> | undefined,
  base: string | undefined,
): Promise<Files> {
  const loras = given ? withGiven(stage, own, given) : own;
  if (loras.length === 0) throw new InputError('the adapter changes no layer, so there is nothing to save.');
  const { config, modules } = (await ownLayout(stage, own, loras)) ?? newLayout(stage, loras);

  const latest = new Memo<Float32Array<ArrayBuffer>[]>(1);
  const tensors = loras.flatMap(({ weight, rank, factors }, lora) => {
    const [{ module, scale }, [inputs, outputs]] = [modules[lora]!, sidesOf(weight)];
    // A tower's patch embedding is a convolution.
    const kernel = weight.shape.slice(2);
    const shapes = [
      kernel.length > 0 ? [rank, ...weight.shape.slice(1)] : [rank, inputs],
      [outputs, rank, ...kernel.map(() => 1)],
    ];
    const compute = async (): Promise<Float32Array<ArrayBuffer>[]> => {
      const { down, up } = await factors(scale);
      return [transposed(down, rank, inputs).slice(), up.slice()];
    };
    return shapes.map((shape, side): SavedTensor => ({
      name: `base_model.model.${module}.lora_${'AB'[side]}.weight`,
      dtype: 'F32',
      shape,
      read: async (start, end) => new Uint8Array((await latest.get(lora, compute))[side]!.buffer, start, end - start),
    }));
  });

  const hub = base === undefined ? undefined : hubReference(base);
  const named = {
    base_model_name_or_path: hub?.repository ?? base ?? null,
    revision: hub && hub.revision !== 'main' ? hub.revision : null,
  };
  return new Map([
    [WEIGHTS_FILE, safetensorsFile(WEIGHTS_FILE, tensors)],
    [ADAPTER_CONFIG, jsonFile(ADAPTER_CONFIG, { ...config, ...named, inference_mode: true })],
  ]);
}
