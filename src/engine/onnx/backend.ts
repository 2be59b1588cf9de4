/** The ONNX backend. It compiles a list of operations to a graph, which onnxruntime runs on a GPU or a CPU. */
import type { Tensor } from 'onnxruntime-web';
import { ofKind } from '../../models/architectures/operations';
import type { Context, Decoder, LoadedVisionPart, Pass, Plan } from '../backend';
import { Angles } from './angles';
import { TwoPartCache, type CacheUse } from './cache';
import { TapCache } from './convolution';
import { RECURRENT_PASS_TOKENS, recurrenceFeeds } from './recurrence';
import { feedsFor } from './feeds';
import { GpuCache } from './gpu-cache';
import { load, type Host } from './load';
import { rowFeeds } from './rows';
import { readSummary } from './summary';

export async function loadDecoder(this: Host, plan: Plan, onShare?: (share: number) => void): Promise<Decoder> {
  const { ort, gpu } = this;
  const loaded = await load(this, plan, onShare);
  const { session, signature, isFused, weights } = loaded;
  const angles = new Angles(this, signature.ropes);
  const isRecurrent = ofKind(plan.operations, 'recur').length > 0;

  let hasFailed = false;

  async function runInto(fetches: CacheUse['fetches'], feeds: Record<string, Tensor>): Promise<Record<string, Tensor>> {
    const targets: Record<string, Tensor | null> = { summary: null };
    try {
      for (const [name, target] of Object.entries(fetches)) {
        if (!Array.isArray(target)) targets[name] = target;
        else targets[name] = gpu?.needsOutputs ? await gpu.zeros(target) : null;
      }
      return await session.run(feeds, targets);
    } catch (error) {
      for (const [name, target] of Object.entries(targets)) if (target !== fetches[name]) target?.dispose();
      throw error;
    }
  }

  const newContext = (vectors: readonly Float32Array[] = []): Context => {
    const cache = isFused ? new GpuCache(ort, gpu!, signature) : new TwoPartCache(ort, this.passTokens, signature);
    const taps = new TapCache(ort, signature);

    /** On a GPU this only queues the work, and its readback behind it. */
    async function submit(pass: Pass): Promise<{ summary: Promise<Tensor.DataType> }> {
      const { columns, feeds, fetches, update } = await cache.use(pass);
      const tapped = taps.use(pass);
      // RotaryEmbedding also wants as many rows as there are tokens.
      const tables = await angles.upTo(Math.max(pass.tokens.length, 1 + Math.max(...pass.positions)));
      const all = { ...feedsFor(ort, signature, pass, columns, vectors), ...tables, ...feeds, ...tapped.feeds };
      if (isRecurrent) Object.assign(all, recurrenceFeeds(ort, pass, columns));
      Object.assign(all, rowFeeds(ort, plan.operations, signature.ropes, pass, pass.tokens.length, columns.count));
      const taken = Object.fromEntries(session.inputNames.map((name) => [name, all[name] ?? weights[name]!]));
      const results = await runInto({ ...fetches, ...tapped.fetches }, taken);
      update(results);
      tapped.update(results);
      return { summary: results.summary!.getData(true) };
    }

    let submitted: Promise<unknown> = Promise.resolve();
    return {
      run: async (pass) => {
        const turn = submitted.then(() => submit(pass));
        submitted = turn;
        try {
          const summary = await (await turn).summary;
          await this.checkHealth?.();
          return readSummary(summary as Float32Array, signature, pass);
        } catch (error) {
          hasFailed = true;
          throw error;
        }
      },
      free() {
        cache.free();
        taps.free();
      },
    };
  };

  function close(): Promise<void> {
    angles.free();
    return loaded.close(hasFailed);
  }

  return {
    isPipelined: gpu !== undefined,
    passTokens: isRecurrent ? RECURRENT_PASS_TOKENS : undefined,
    newContext,
    close,
  };
}

export async function loadVisionPart(this: Host, plan: Plan): Promise<LoadedVisionPart> {
  const { session, signature, weights, close } = await load(this, plan);
  return {
    run: async (values, details = {}) => {
      const rows = values.length / signature.width;
      const all = { ...weights, ...rowFeeds(this.ort, plan.operations, signature.ropes, details, rows) };
      all.vectors = new this.ort.Tensor('float32', values, [rows, signature.width]);
      const { emitted } = await session.run(Object.fromEntries(session.inputNames.map((name) => [name, all[name]!])));
      await this.checkHealth?.();
      return emitted!.data as Float32Array;
    },
    close,
  };
}
