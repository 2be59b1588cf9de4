/** Opens the GPU in a process of its own first, so that a broken driver crashes that one, and learns the GPU's name. */
import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { cpus } from 'node:os';
import { InputError } from '../../common/errors';
import { OnnxGraph } from '../onnx/onnx';

const OPEN_SECONDS = 60;
const SCRIPT = `
  const [, library, graph] = process.argv;
  require(library).InferenceSession.create(Buffer.from(graph, 'base64'), { executionProviders: ['webgpu'] })
    .catch((error) => (console.log(error.message), (process.exitCode = 1)));`;

function whyNot(killed: boolean | undefined, message: string): string {
  if (killed) return `the GPU's driver did not answer within ${OPEN_SECONDS} seconds. Update the driver`;
  if (!message) return "the GPU's driver crashed when it was opened. Update the driver";
  if (/unsupported|not supported in this build/i.test(message)) {
    return `onnxruntime-node has no WebGPU for ${process.platform} on ${process.arch}. Use the page`;
  }
  if (!message.includes('WebGPU adapter')) return `${message.trim().slice(-200)}. Update the GPU's driver`;
  const driver = process.platform === 'linux' ? 'Vulkan driver and the Vulkan loader (libvulkan1)' : 'newest driver';
  return `no GPU with a suitable driver was found. Install your GPU's ${driver}`;
}

/** onnxruntime does not tell which adapter it took. Vulkan's loader logs it, and a Mac's GPU is part of its processor. */
function nameIn(log: string): string {
  if (process.platform === 'darwin') return cpus()[0]!.model;
  return /Using "(.+)" with driver/.exec(log)?.[1] ?? 'a GPU whose name onnxruntime does not tell';
}

export function adapterName(): Promise<string> {
  const graph = new OnnxGraph();
  graph.output('y', 'Neg', [graph.input('x', 'float32', [1])]);
  const library = createRequire(import.meta.url).resolve('onnxruntime-node');
  const script = ['--input-type=commonjs', '-e', SCRIPT, library, Buffer.from(graph.encode()).toString('base64')];
  const env = { ...process.env, VK_LOADER_DEBUG: 'layer,driver' };
  return new Promise((resolve, reject) => {
    execFile(process.execPath, script, { env, timeout: 1000 * OPEN_SECONDS }, (error, message, log) => {
      if (!error) resolve(nameIn(log));
      else reject(new InputError(`WebGPU cannot be used: ${whyNot(error.killed, message)}, or use --device native.`));
    });
  });
}
