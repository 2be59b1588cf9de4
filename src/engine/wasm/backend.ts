/**
 * The WASM backend. It compiles a list of operations to a program of calls to the SIMD kernels in kernels/, which run
 * on several threads over one shared memory.
 */
import { range } from '../../common/numbers';
import type { RowDetails } from '../../models/architectures/vision/vision';
import type { Backend, Context, Decoder, Plan } from '../backend';
import { Cache } from './cache';
import { compile } from './compiler';
import type { Machine } from './machine';
import { loadProgram } from './tensor-program';
import { loadWeights } from './weights';

/** A vision part is loaded like a decoder. Its input is the context's one given vector, and its output the states. */
async function load(machine: Machine, plan: Plan, onShare?: (share: number) => void): Promise<Decoder> {
  const weights = await loadWeights(machine, plan, onShare);
  const program = compile(machine, plan.operations, weights);

  function newContext(vectors: readonly Float32Array[] = []): Context {
    const cache = new Cache(machine, plan.operations);
    return {
      async run(pass) {
        const output = { logProbs: [], chosen: [], states: new Float32Array() };
        cache.begin(pass);
        program.run({ pass, vectors, cache, output, active: [...pass.tokens.keys()] });
        cache.end(pass);
        return output;
      },
      free: () => cache.free(),
    };
  }

  async function close(): Promise<void> {
    program.free();
    weights.free();
  }

  return { isPipelined: false, newContext, close };
}

export function wasmBackend(machine: Machine): Backend {
  return {
    runsFused: true,
    variantFor: () => ({ isDequantized: false, isFused: false }),
    loadDecoder: (plan, onShare) => load(machine, plan, onShare),
    loadProgram: (outputs, plan) => loadProgram(machine, outputs, plan),
    async loadVisionPart(plan) {
      const { newContext, close } = await load(machine, plan);
      async function run(vectors: Float32Array, details?: RowDetails): Promise<Float32Array> {
        const context = newContext([vectors]);
        const rows = range(vectors.length / plan.operations[0]!.width);
        const pass = { tokens: rows, positions: rows, parents: [], kept: [], forks: [], predictions: [], choosing: [] };
        return (await context.run({ ...pass, ...details }).finally(context.free)).states;
      }
      return { run, close };
    },
  };
}
