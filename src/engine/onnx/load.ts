/** Makes a session of a plan, and reads its weights. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { sum } from '../../common/numbers';
import { weightsIn, type Operation } from '../../models/architectures/operations';
import { valuesIn } from '../../models/weights/safetensors';
import type { Plan, Variant } from '../backend';
import { loadAll } from '../weights/matrices';
import { isFusable } from './attention';
import { cacheNames } from './cache';
import { compile } from './compiler';
import { holdingNames } from './convolution';
import type { OrtSettings } from './settings';
import type { Signature } from './signature';

export function variantFor(this: OrtSettings, operations: Operation[]): Variant {
  return {
    isDequantized: 4 * sum(weightsIn(operations).map(({ shape }) => valuesIn(shape))) <= this.dequantizedBytes,
    // On a CPU the fused operator is the slower one.
    isFused: this.gpu !== undefined && isFusable(operations),
  };
}

export interface Loaded extends Variant {
  session: InferenceSession;
  signature: Signature;
  /** The weights that the graph takes as inputs. */
  weights: Record<string, Tensor>;
  close(): Promise<void>;
}

export async function load(settings: OrtSettings, plan: Plan, onShare?: (share: number) => void): Promise<Loaded> {
  const variant = plan.variant ?? variantFor.call(settings, plan.operations);
  const { graph, signature, loads } = compile(plan, variant, settings.gpu !== undefined);
  await loadAll(loads, onShare);
  const isDecoder = plan.operations.at(-1)!.kind === 'logits';
  const outputs = ['summary', ...cacheNames(signature, 'present'), ...holdingNames(signature)];
  const onGpu = outputs.map((name) => [name, 'gpu-buffer'] as const);
  const session = await settings.ort.InferenceSession.create(graph.encode(), {
    ...settings.sessionOptions,
    externalData: graph.externalData,
    logSeverityLevel: 3,
    // Every pass has another shape, so a memory pattern planned for one would serve no other.
    enableMemPattern: false,
    ...(settings.gpu && isDecoder && { preferredOutputLocation: Object.fromEntries(onGpu) }),
  });
  // The session has its own copy, and onnxruntime may hold on to the options.
  graph.externalData.length = 0;
  return { ...variant, session, signature, weights: {}, close: () => session.release() };
}
