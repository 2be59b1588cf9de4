/** Makes a session of a plan, and reads its weights. Both are kept for the next stage, which mostly has the same base. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { sum } from '../../common/numbers';
import { weightsIn, type Operation } from '../../models/architectures/operations';
import { valuesIn } from '../../models/weights/safetensors';
import type { Backend, Plan, Variant } from '../backend';
import { KeptMatrices } from '../weights/kept';
import { factorsOf } from './adapter';
import { isFusable } from './attention';
import { cacheNames } from './cache';
import { compile, type Compiled } from './compiler';
import { holdingNames } from './convolution';
import { readMatrix, type MatrixValues } from './matrix';
import type { OnnxGraph } from './onnx';
import { onDevice, type OrtSettings } from './settings';
import type { Signature } from './signature';
import type { GraphWeights } from './weights';

/** A program that has finished its run gets the memory back after this long. */
const KEEP_MS = 10_000;

/** The runtime picks the variant, since it may know that its GPU cannot take some code path. */
export type Host = OrtSettings & Pick<Backend, 'variantFor'>;

export interface Loaded extends Variant {
  session: InferenceSession;
  signature: Signature;
  /** The weights that the graph takes as inputs. */
  weights: Record<string, Tensor>;
  /** A session that failed is not kept, because its device may be lost. */
  close(hasFailed?: boolean): Promise<void>;
}

const matrices = new KeptMatrices<MatrixValues>();
let kept: { key: string; session: InferenceSession } | undefined;
let keeping: ReturnType<typeof setTimeout> | undefined;

/** Gives the kept session if it has this key, and otherwise releases it. */
async function takeSession(key?: string): Promise<InferenceSession | undefined> {
  const last = kept;
  kept = undefined;
  if (last && last.key === key) return last.session;
  await last?.session.release();
  return undefined;
}

export async function releaseKeptSession(): Promise<void> {
  await takeSession().catch(() => undefined);
}

/** Makes room for a model that is loaded some other way. */
export function forgetKept(): Promise<void> {
  matrices.clear();
  return releaseKeptSession();
}

function forgetLater(): void {
  clearTimeout(keeping);
  keeping = setTimeout(forgetKept, KEEP_MS);
  // In Node the timer must not keep the process alive.
  (keeping as { unref?(): void }).unref?.();
}

export function variantFor(this: OrtSettings, operations: Operation[]): Variant {
  return {
    isDequantized: 4 * sum(weightsIn(operations).map(({ shape }) => valuesIn(shape))) <= this.dequantizedBytes,
    // On a CPU the fused operator is the slower one.
    isFused: this.gpu !== undefined && isFusable(operations),
  };
}

/** Equal keys mean equal sessions: the same operations on the same device, with the same constants. */
function keyOf(settings: OrtSettings, plan: Plan, variant: Variant, { weights }: Compiled): string {
  const places = new Map(plan.operations.map((operation, place) => [operation, place]));
  return JSON.stringify([
    [settings.sessionOptions, plan.precision, variant],
    plan.operations.map((operation) => ({ ...operation, inputs: operation.inputs.map((input) => places.get(input)) })),
    weights.constants.map((name) => plan.weights.keyOf?.(name) ?? crypto.randomUUID()),
    weights.adapted.map(({ name }) => name),
  ]);
}

export async function newSession(
  settings: OrtSettings,
  graph: OnnxGraph,
  options?: InferenceSession.SessionOptions,
): Promise<InferenceSession> {
  const session = await settings.ort.InferenceSession.create(graph.encode(), {
    ...settings.sessionOptions,
    externalData: graph.externalData,
    logSeverityLevel: 3,
    // Every pass has another shape, so a memory pattern planned for one would serve no other.
    enableMemPattern: false,
    ...options,
  });
  // The session has its own copy, and onnxruntime may hold on to the options.
  graph.externalData.length = 0;
  return session;
}

function decoderOptions({ gpu }: OrtSettings, signature: Signature): InferenceSession.SessionOptions {
  const outputs = ['summary', ...cacheNames(signature, 'present'), ...holdingNames(signature)];
  return gpu ? { preferredOutputLocation: Object.fromEntries(outputs.map((name) => [name, 'gpu-buffer'])) } : {};
}

/** Reads the graph's constants into it, and gives the weights that it takes as inputs. */
export async function borrowWeights(
  { ort }: OrtSettings,
  { outside, loads }: Pick<GraphWeights, 'outside' | 'loads'>,
  plan: Plan,
  onShare?: (share: number) => void,
): Promise<{ weights: Loaded['weights']; giveBack(): void }> {
  const loan = await matrices.borrow(
    outside.map(({ slice }) => slice),
    plan.weights,
    (slice) => readMatrix(slice, plan.weights),
    onShare,
    loads,
  );
  const parts = outside.flatMap(({ slice, place }) => place(loan.valuesOf(slice)));
  const tensors = parts.map(({ name, type, values, dims }) => [name, new ort.Tensor(type, values, dims)]);
  return { weights: Object.fromEntries(tensors), giveBack: () => (loan.giveBack(), forgetLater()) };
}

export async function load(settings: Host, plan: Plan, onShare?: (share: number) => void): Promise<Loaded> {
  const variant = plan.variant ?? settings.variantFor(plan.operations);
  const compiled = compile(plan, variant, settings.gpu !== undefined);
  const [key, isDecoder] = [keyOf(settings, plan, variant, compiled), plan.operations.at(-1)!.kind === 'logits'];
  const factors: Tensor[] = [];
  let session = isDecoder ? await takeSession(key) : undefined;
  let giveBack = (): void => {};

  async function close(hasFailed = false): Promise<void> {
    for (const factor of factors.splice(0)) factor.dispose();
    giveBack();
    // The next device may need the memory.
    if (hasFailed) matrices.clear();
    const own = session;
    session = undefined;
    if (!own || hasFailed || !isDecoder) return own?.release();
    const other = kept;
    kept = { key, session: own };
    await other?.session.release();
  }

  try {
    const { outside, loads, adapted } = compiled.weights;
    const loan = await borrowWeights(settings, { outside, loads: session ? [] : loads }, plan, onShare);
    giveBack = loan.giveBack;
    const { weights } = loan;
    const options = isDecoder ? decoderOptions(settings, compiled.signature) : {};
    session ??= await newSession(settings, compiled.graph, options);
    for (const { name, values, dims } of factorsOf(adapted)) {
      factors.push((weights[name] = await onDevice(settings, values, dims)));
    }
    return { ...variant, session, signature: compiled.signature, weights, close };
  } catch (error) {
    await close(true).catch(() => undefined);
    throw error;
  }
}
