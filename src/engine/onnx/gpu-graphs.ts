/** Node's tensors on the GPU. It has no access to the device, so they are the outputs of graphs of one operator. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { OnnxGraph } from './onnx';
import type { Gpu, OrtSettings } from './settings';

/** The sessions are never released, because freeing a tensor after its session crashes the process. */
export async function gpuOfGraphs({ ort, sessionOptions }: Pick<OrtSettings, 'ort' | 'sessionOptions'>): Promise<Gpu> {
  function sessionOf(write: (graph: OnnxGraph) => void, more = {}): Promise<InferenceSession> {
    const graph = new OnnxGraph();
    write(graph);
    return ort.InferenceSession.create(graph.encode(), { ...sessionOptions, enableMemPattern: false, ...more });
  }
  const shapeIn = (graph: OnnxGraph): string => graph.input('shape', 'int64', ['rank']);
  const shapeOf = (dims: number[]): Tensor => new ort.Tensor('int64', BigInt64Array.from(dims, BigInt));

  const expand = await sessionOf((graph) => graph.output('y', 'Expand', [graph.scalar(0), shapeIn(graph)]), {
    preferredOutputLocation: 'gpu-buffer',
  });
  const reshape = await sessionOf((graph) =>
    graph.output('y', 'Reshape', [graph.input('x', 'float32', ['length']), shapeIn(graph)]),
  );
  const gather = await sessionOf((graph) => {
    const cache = graph.input('x', 'float32', [1, 'heads', 'capacity', 'width']);
    graph.output('y', 'Gather', [cache, graph.indices('columns')], { axis: 2 });
  });
  const zeros: Gpu['zeros'] = async (dims) => (await expand.run({ shape: shapeOf(dims) })).y!;

  return {
    needsOutputs: true,
    zeros,
    async upload(values, dims) {
      const y = await zeros(dims);
      await reshape.run({ x: new ort.Tensor('float32', values), shape: shapeOf(dims) }, { y }).catch((error) => {
        y.dispose();
        throw error;
      });
      return y;
    },
    async gather(kept, moves) {
      // Gather fills its whole output, so the rest gets copies of the first column.
      const columns = new ort.Tensor('int32', new Int32Array(moves[0]![1][0].dims[2]!));
      columns.data.set(kept);
      for (const [sources, targets] of moves) {
        for (const [part, x] of sources.entries()) await gather.run({ x, columns }, { y: targets[part]! });
      }
    },
  };
}
