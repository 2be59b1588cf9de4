/** WebGPU without a browser, on onnxruntime-node's provider. It runs the graphs that the page runs. */
import type { InferenceSession } from 'onnxruntime-web';
import { InputError } from '../../common/errors';
import { range, scramble } from '../../common/numbers';
import { gpuOfGraphs } from '../onnx/gpu-graphs';
import { OnnxGraph } from '../onnx/onnx';
import { adapterName } from './adapter-node';
import { checkedOrt } from './binding-node';
import { GPU_SIZES, ortRuntime, type OrtModule, type OrtRuntime } from './runtime';

const sessionOptions: InferenceSession.SessionOptions = {
  // A browser checks every index in a shader, and onnxruntime-node does so only if asked.
  executionProviders: [{ name: 'webgpu', enableRobustness: true }],
  extra: {
    session: { disable_cpu_ep_fallback: '1' },
    // A folded constant is a weight that binding-node.ts does not know, and so could not check.
    optimization: { disable_specified_optimizers: 'ConstantFolding' },
  },
};

/**
 * onnxruntime-node takes every feature that the adapter has. With subgroups, fused attention over 32 tokens or more
 * assumes eight lanes at least, and is silently wrong with fewer. The lanes are not reported, so the CPU is the judge.
 */
async function attendsRightly(ort: OrtModule): Promise<boolean> {
  const [graph, dims] = [new OnnxGraph(), [1, 40, 16]];
  const x = graph.input('x', 'float32', dims);
  graph.output('y', 'com.microsoft.MultiHeadAttention', [x, x, x], { num_heads: 1 });
  const values = Float32Array.from(range(40 * 16), (index) => scramble(index) / 2 ** 31 - 1);
  async function attended(options: InferenceSession.SessionOptions): Promise<Float32Array> {
    const session = await ort.InferenceSession.create(graph.encode(), options);
    const { y } = await session.run({ x: new ort.Tensor('float32', values, dims) }).finally(() => session.release());
    return y!.data as Float32Array;
  }
  const [found, expected] = [await attended(sessionOptions), await attended({ intraOpNumThreads: 1 })];
  return found.every((value, index) => Math.abs(value - expected[index]!) < 1e-3);
}

export async function nativeGpuRuntime(binding: OrtModule): Promise<OrtRuntime> {
  const detail = await adapterName();
  const ort = checkedOrt(binding);
  const runtime = ortRuntime({
    ort,
    device: { kind: 'webgpu', detail, runtime: `onnxruntime-node ${ort.env.versions.node}` },
    sessionOptions,
    gpu: await gpuOfGraphs({ ort, sessionOptions }),
    ...GPU_SIZES,
  });
  const canFuse = await attendsRightly(ort);
  return {
    ...runtime,
    variantFor(operations) {
      const variant = runtime.variantFor.call(this, operations);
      return canFuse ? variant : { ...variant, isFused: false, isAllPlain: true };
    },
    // An export brings its own operators, with float16 and subgroups, and no known answer covers those.
    withOrt: () =>
      Promise.reject(
        new InputError('an ONNX export runs on WebGPU only in the page. Leave out --device, or give its safetensors.'),
      ),
  };
}
