/** Buffers that Ebbline manages itself, on onnxruntime's GPU. */

/** WebGPU's flags STORAGE, COPY_SRC and COPY_DST. */
const USAGE = 0x80 | 0x04 | 0x08;
const GROUP = 64;
/** WebGPU promises this many workgroups along each axis. */
const MOST_GROUPS = 65535;

/** onnxruntime's shaders read in steps of 16 bytes. */
export function emptyBuffer(device: GPUDevice, bytes: number): GPUBuffer {
  return device.createBuffer({ size: 16 * Math.ceil(bytes / 16), usage: USAGE });
}

export function bufferWith(device: GPUDevice, values: Float32Array | Uint32Array): GPUBuffer {
  const buffer = emptyBuffer(device, values.byteLength);
  device.queue.writeBuffer(buffer, 0, values.buffer, values.byteOffset, values.byteLength);
  return buffer;
}

/** A layer's keys and values, each as heads by columns by channels. */
export interface Pair {
  keys: GPUBuffer;
  values: GPUBuffer;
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

/** Copies `columns` of each move's first pair to the front of its second, one move after another. */
export function gatherColumns(
  device: GPUDevice,
  { heads, headWidth: width }: { heads: number; headWidth: number },
  columns: readonly number[],
  moves: readonly [Pair, Pair][],
): void {
  const [pipeline, quads] = [gatherer(device), width / 4];
  const capacities = moves[0]!.map(({ keys }) => keys.size / (4 * heads * width));
  const order = bufferWith(device, Uint32Array.from([columns.length, quads, ...capacities].concat(columns)));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  for (const move of moves) {
    const buffers = [order, ...move.flatMap(({ keys, values }) => [keys, values])];
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(Math.min(MOST_GROUPS, Math.ceil((columns.length * quads) / GROUP)), heads);
  }
  pass.end();
  device.queue.submit([encoder.finish()]);
  order.destroy();
}
