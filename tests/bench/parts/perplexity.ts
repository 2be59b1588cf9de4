/** Perplexity in whole windows of 512 tokens, against llama.cpp on this processor and wllama in Chromium. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { count } from '../../../src/common/words';
import { range } from '../../../src/common/numbers';
import { openEncoder } from '../../../src/engine/text/encoder';
import { checkpointAt } from '../../support/models/checkpoints';
import { write } from '../../support/studies';
import { inPython, placesAmong } from '../contenders';
import { inIsolatedPage } from '../isolated-page';
import { BASE_MODEL, LLAMA_CPP, PREPARED, prepared, WLLAMA } from '../prepared';
import { snapshotOf } from '../snapshot';
import { step } from '../steps';
import { note, record } from '../targets';
import { referenceStudy } from '../workloads';

const WINDOW = 512;
const WINDOWS = 10;
/** wllama takes long, so each of these reads one window. */
const WLLAMA_SETTINGS = [
  { flash_attn: true, n_ubatch: 512 },
  { flash_attn: false, n_ubatch: 512 },
  { flash_attn: false, n_ubatch: 64 },
];

/** The first study's news, cut into documents that each fill one window. `tokens` start with the one that opens a text. */
export async function perplexityWork(most = WINDOWS) {
  const { blueprint, read } = await checkpointAt((await snapshotOf(BASE_MODEL)).folder);
  const { tokenizer } = await openEncoder(blueprint.tokenizer, read, { contextLength: WINDOW, vocabulary: Infinity });
  const news = referenceStudy('first').study.tasks.filter(({ benchmark }) => benchmark === 'perplexity');
  const lines = news.flatMap(({ data }) => readFileSync(data, 'utf8').trim().split('\n'));
  const all = tokenizer.encode(lines.map((line) => JSON.parse(line).text).join(' '));
  const windows = range(Math.floor(all.length / WINDOW))
    .map((index) => tokenizer.decode(all.slice(index * WINDOW, (index + 1) * WINDOW)))
    .map((text) => ({ text, tokens: [tokenizer.prefix, ...tokenizer.encode(text)] }))
    .filter(({ tokens }) => tokens.length === WINDOW + 1)
    .slice(0, most);
  const rows = windows.map(({ text }) => ({ text }));
  const task = {
    name: 'news',
    benchmark: 'perplexity',
    language: 'en',
    window: WINDOW,
    data: write('news.json', rows),
  };
  return { windows, study: { stages: [{ name: 'base', model: BASE_MODEL }], tasks: [task] } };
}

async function timeLlamaCpp(windows) {
  const [build, model] = [await prepared('llama-cpp'), join(await prepared('gguf'), 'q8_0.gguf')];
  const tokens = windows.map(({ tokens }) => tokens);
  const { seconds, perplexity, setting, trials } = await inPython('llama_cpp_peer', [model, write('tokens', tokens)], {
    PYTHONPATH: build,
    LLAMA_CPP_LIB_PATH: join(build, 'build/bin'),
  });
  console.table(trials);
  record('llama.cpp', 'peer', (windows.length * WINDOW) / seconds);
  note(
    `llama.cpp is that of ${LLAMA_CPP}, at the best of ${trials.length} settings: ${JSON.stringify(setting)}. ` +
      `It is given the tokens, and is warm. Its perplexity is ${perplexity.toFixed(2)}.`,
  );
}

async function timeWllama([{ text }], settings) {
  await prepared('wllama');
  await prepared('gguf');
  const trials = [];
  for (const setting of settings) {
    const { tokens, seconds, threads } = await inIsolatedPage('wllama.js', { texts: [text], setting }, PREPARED);
    trials.push({ ...setting, threads, tokens, rate: tokens / seconds });
  }
  console.table(trials);
  const [{ rate, ...best }] = trials.toSorted((a, b) => b.rate - a.rate);
  record('wllama', 'peer', rate);
  note(
    `${WLLAMA} reads one window, at the best of ${count(trials.length, 'setting')}: ${JSON.stringify(best)}. ` +
      'It computes the head for one token only, so it does less than Ebbline.',
  );
}

export async function perplexityBench(contenders: string[], rounds: number, rows?: number) {
  const { windows, study } = await perplexityWork(rows);
  note(`Perplexity is timed on ${count(windows.length, 'window')} of news, without loading.`);
  for (let round = 0; round < rounds; round++) {
    if (contenders.includes('peer')) await step('llama.cpp', () => timeLlamaCpp(windows));
    for (const [place, run] of placesAmong(contenders)) {
      await step(`perplexity, ${place}`, async () => {
        const { seconds, scores } = await run(study);
        const rate = (windows.length * WINDOW) / seconds[0][0];
        record('llama.cpp', place, rate);
        if (place === 'chromium') record('wllama', place, rate);
        else note(`Ebbline's perplexity is ${scores[0][0].toFixed(2)}.`);
      });
    }
    if (contenders.includes('peer')) await step('wllama', () => timeWllama(windows, WLLAMA_SETTINGS.slice(0, rows)));
  }
}
