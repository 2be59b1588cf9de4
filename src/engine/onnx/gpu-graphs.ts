/** Node's tensors on the GPU. It has no access to the device, so they are the outputs of graphs of one operator. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { OnnxGraph } from './onnx';
import type { Gpu, OrtSettings } from './settings';

/** The sessions are never released, because freeing a tensor after its session crashes the process. */
export async function gpuOfGraphs({ ort, sessionOptions }: Pick<OrtSettings, 'ort' | 'sessionOptions'>): Promise<Gpu> {
  function sessionOf(write: (graph: OnnxGraph) => void, isNew: boolean): Promise<InferenceSession> {
    const graph = new OnnxGraph();
    write(graph);
    const options = { ...sessionOptions, logSeverityLevel: 3, enableMemPattern: false } as const;
    return ort.InferenceSession.create(graph.encode(), {
      ...options,
      ...(isNew && { preferredOutputLocation: 'gpu-buffer' }),
    });
  }
  const shapeIn = (graph: OnnxGraph): string => graph.input('shape', 'int64', ['rank']);
  const shaper = (operator: string): Promise<InferenceSession> =>
    sessionOf((graph) => graph.output('y', operator, [graph.input('x', 'float32', ['length']), shapeIn(graph)]), true);
  const [reshape, expand] = [await shaper('Reshape'), await shaper('Expand')];
  const gather = await sessionOf((graph) => {
    const cache = graph.input('x', 'float32', [1, 'heads', 'capacity', 'width']);
    graph.output('y', 'Gather', [cache, graph.indices('columns')], { axis: 2 });
  }, false);

  async function shaped(session: InferenceSession, values: Float32Array, dims: number[]): Promise<Tensor> {
    const shape = new ort.Tensor('int64', BigInt64Array.from(dims, BigInt));
    return (await session.run({ x: new ort.Tensor('float32', values), shape })).y!;
  }

  return {
    upload: (values, dims) => shaped(reshape, values, dims),
    zeros: (dims) => shaped(expand, new Float32Array(1), dims),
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
