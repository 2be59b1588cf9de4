/** Multiple choice as a developer would write it with transformers.js: one forward pass for each choice. */
import { AutoModelForCausalLM, AutoTokenizer, env } from '@huggingface/transformers';

const RUNTIME = '/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify';

function logSoftmaxAt(logits, token) {
  let [highest, total] = [-Infinity, 0];
  for (let index = 0; index < logits.length; index++) highest = Math.max(highest, logits[index]);
  for (let index = 0; index < logits.length; index++) total += Math.exp(logits[index] - highest);
  return logits[token] - highest - Math.log(total);
}

async function logLikelihood(model, tokenizer, context, choice) {
  const inputs = tokenizer(context + choice);
  const { logits } = await model(inputs);
  const [tokens, vocabulary] = [Array.from(inputs.input_ids.data, Number), logits.dims.at(-1)];
  let total = 0;
  for (let position = tokenizer.encode(context).length; position < tokens.length; position++) {
    total += logSoftmaxAt(logits.data.subarray((position - 1) * vocabulary, position * vocabulary), tokens[position]);
  }
  return total;
}

/** Scores the first `items` of each task's requests, and counts the tokens of those and of all. */
export async function measure({ dtype, threads, tasks }) {
  Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, localModelPath: '/', useBrowserCache: false });
  Object.assign(env.backends.onnx.wasm, {
    numThreads: threads,
    wasmPaths: { mjs: `${RUNTIME}.mjs`, wasm: `${RUNTIME}.wasm` },
  });
  const tokenizer = await AutoTokenizer.from_pretrained('files');
  const model = await AutoModelForCausalLM.from_pretrained('files', { device: 'wasm', dtype });
  await logLikelihood(model, tokenizer, 'The first pass warms up,', ' and is not timed.');

  const tokensIn = (requests) =>
    requests.flatMap(({ context, continuations }) =>
      continuations.flatMap((choice) => tokenizer.encode(context + choice)),
    ).length;
  const results = [];
  for (const { requests, items } of tasks) {
    const [leading, logLikelihoods, started] = [requests.slice(0, items), [], performance.now()];
    for (const { context, continuations } of leading) {
      logLikelihoods.push([]);
      for (const choice of continuations)
        logLikelihoods.at(-1).push(await logLikelihood(model, tokenizer, context, choice));
    }
    const seconds = (performance.now() - started) / 1000;
    results.push({ seconds, logLikelihoods, tokens: tokensIn(leading), allTokens: tokensIn(requests) });
  }
  return results;
}
