import { expect, test, vi } from 'vitest';
import { OnnxGraph } from '../../src/engine/onnx/onnx';
import { checkedOrt } from '../../src/engine/runtime/binding-node';
import { nativeOrt, nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { answers, hybridAnswers } from '../browser/gpu-cache-page';
import { IS_HARDWARE } from '../support/adapter';
import { caseNamed, checkpointWith } from '../support/models/architectures';
import { describeWith } from '../support/needs';
import { IS_WHOLE } from '../support/paths';
import { engineFor } from '../support/models/engines';

const nearly = (lists: number[][]) => lists.map((list) => list.map((value) => expect.closeTo(value, 3)));

/** The software adapter's fused attention is right only for passes of less than 32 tokens. */
const fusing = async () => ({
  ...(await nodeRuntime('webgpu')),
  variantFor: () => ({ isDequantized: false, isFused: true }),
  passTokens: 31,
  passMilliseconds: undefined,
});

describeWith(['adapter'], 'WebGPU in Node', () => {
  test('as the fused cache grows and closes its gaps, the answers are those of the native device', async () => {
    const runtime = { ...(await fusing()), answersAtOnce: 3 };
    const gather = vi.spyOn(runtime.gpu, 'gather');
    const found = await answers(runtime);
    const expected = await answers({ ...(await nodeRuntime('native')), passTokens: 1000 });

    const staysInRoom = gather.mock.calls.map(([, [[from, to]]]) => from[0].dims[2] === to[0].dims[2]);
    expect(new Set(staysInRoom)).toEqual(new Set([false, true]));
    expect(found).toEqual({ ...expected, logProbs: nearly(expected.logProbs), states: nearly(expected.states) });
  });

  test('weights that did not reach the GPU give an error, and no number', async () => {
    const [{ sessionOptions }, ort] = [await nodeRuntime('webgpu'), await nativeOrt()];
    const graph = new OnnxGraph();
    const weight = graph.constant('float32', [100], new Float32Array(100).fill(2));
    graph.output('y', 'Mul', [graph.input('x', 'float32', [1]), weight]);
    const productOn = async (binding) => {
      const options = { ...sessionOptions, externalData: graph.externalData };
      const session = await checkedOrt(binding).InferenceSession.create(graph.encode(), options);
      return session.run({ x: new ort.Tensor('float32', [3]) }).finally(() => session.release());
    };
    // This is what a failed upload leaves.
    const externalData = [{ path: weight, data: new Uint8Array(400) }];
    const create = (model, options) => ort.InferenceSession.create(model, { ...options, externalData });

    expect([...(await productOn(ort)).y.data]).toEqual(Array(100).fill(6));
    await expect(productOn({ ...ort, InferenceSession: { create } })).rejects.toThrow('did not reach the GPU');
  });

  if (!IS_HARDWARE) {
    test('a tensor that the software adapter cannot hold is refused, and the adapter goes on', async () => {
      const { gpu } = await nodeRuntime('webgpu');
      await expect(gpu.zeros([2 ** 29])).rejects.toThrow('out of memory');
      const small = await gpu.upload(Float32Array.of(1, 2), [2, 1]);
      expect([small.location, small.dims]).toEqual(['gpu-buffer', [2, 1]]);
      small.dispose();
    });
  }

  if (IS_WHOLE || IS_HARDWARE) {
    test('a convolution beside fused attention keeps its own cache', async () => {
      const { logProbs, tokens } = await hybridAnswers('lfm2', await nodeRuntime('native'));
      expect(await hybridAnswers('lfm2', await fusing())).toEqual({ logProbs: nearly(logProbs), tokens });
    });
  }

  if (IS_WHOLE && !IS_HARDWARE) {
    test("the software adapter's fused attention would fail the known answer", async () => {
      const folder = checkpointWith(caseNamed('llama').configs[5]);
      await expect(engineFor(folder, await fusing(), 'q8')).rejects.toThrow('missed a known answer');
    });
  }
});
