/**
 * The page's tensors on the GPU, which are buffers of Ebbline's own. The graphs of gpu-graphs.ts would serve here too,
 * but a browser makes every run of a graph wait for the GPU's process, and they take two dispatches for this one.
 */
import type { Tensor } from 'onnxruntime-web';
import { valuesIn } from '../../models/weights/safetensors';
import type { OrtModule } from './feeds';
import type { Gpu, Pair } from './settings';

/** WebGPU's flags STORAGE, COPY_SRC and COPY_DST. */
const USAGE = 0x80 | 0x04 | 0x08;
const GROUP = 64;
/** WebGPU promises this many workgroups along each axis. */
const MOST_GROUPS = 65535;

/** onnxruntime's shaders read in steps of 16 bytes. */
function emptyBuffer(device: GPUDevice, bytes: number): GPUBuffer {
  return device.createBuffer({ size: 16 * Math.ceil(bytes / 16), usage: USAGE });
}

function bufferWith(device: GPUDevice, values: Float32Array | Uint32Array): GPUBuffer {
  const buffer = emptyBuffer(device, values.byteLength);
  device.queue.writeBuffer(buffer, 0, values.buffer, values.byteOffset, values.byteLength);
  return buffer;
}

const GATHER = /* wgsl */ `
  struct Order { count: u32, quads: u32, oldCapacity: u32, newCapacity: u32, columns: array<u32> }
  @group(0) @binding(0) var<storage> order: Order;
  @group(0) @binding(1) var<storage> oldKeys: array<vec4f>;
  @group(0) @binding(2) var<storage> oldValues: array<vec4f>;
  @group(0) @binding(3) var<storage, read_write> keys: array<vec4f>;
  @group(0) @binding(4) var<storage, read_write> values: array<vec4f>;

  @compute @workgroup_size(${GROUP})
  fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var at = id.x; at < order.count * order.quads; at += groups.x * ${GROUP}) {
      let source = (id.y * order.oldCapacity + order.columns[at / order.quads]) * order.quads + at % order.quads;
      let place = id.y * order.newCapacity * order.quads + at;
      keys[place] = oldKeys[source];
      values[place] = oldValues[source];
    }
  }`;

const pipelines = new WeakMap<GPUDevice, GPUComputePipeline>();

function gatherer(device: GPUDevice): GPUComputePipeline {
  if (!pipelines.has(device)) {
    const compute = { module: device.createShaderModule({ code: GATHER }) };
    pipelines.set(device, device.createComputePipeline({ label: 'GatherColumns', layout: 'auto', compute }));
  }
  return pipelines.get(device)!;
}

function gatherColumns(device: GPUDevice, columns: readonly number[], moves: readonly [Pair, Pair][]): void {
  const [, heads, , width] = moves[0]![0][0].dims;
  const [pipeline, quads] = [gatherer(device), width! / 4];
  const capacities = moves[0]!.map(([keys]) => keys.dims[2]!);
  const order = bufferWith(device, Uint32Array.from([columns.length, quads, ...capacities].concat(columns)));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  for (const move of moves) {
    const buffers = [order, ...move.flat().map(({ gpuBuffer }) => gpuBuffer)];
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(Math.min(MOST_GROUPS, Math.ceil((columns.length * quads) / GROUP)), heads);
  }
  pass.end();
  device.queue.submit([encoder.finish()]);
  order.destroy();
}

export function gpuOfBuffers(ort: OrtModule, device: () => GPUDevice): Gpu {
  const tensorOf = (buffer: GPUBuffer, dims: number[]): Tensor =>
    ort.Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims, dispose: () => buffer.destroy() });
  return {
    upload: async (values, dims) => tensorOf(bufferWith(device(), values), dims),
    zeros: async (dims) => tensorOf(emptyBuffer(device(), 4 * valuesIn(dims)), dims),
    gather: async (columns, moves) => gatherColumns(device(), columns, moves),
  };
}
