/**
 * Holds real GGUF files to their checkpoint and to llama.cpp. It needs the reference studies, a checkout of llama.cpp at LLAMA_CPP, its programs
 * on the PATH, and the packages of tools/requirements.txt in PYTHON. GGUF_FILES may name a folder that keeps the files.
 */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mean, range } from '../../../src/common/numbers';
import { diskFile } from '../../../src/data/disk-node';
import { readJson } from '../../../src/data/files';
import { openEngine } from '../../../src/engine/engine';
import { nodeRuntime } from '../../../src/engine/runtime/runtime-node';
import { readGgufHeader } from '../../../src/models/gguf/header';
import { textOf } from '../../../src/models/gguf/vocabulary';
import { loadTokenizer } from '../../../src/models/tokenizer/tokenizer';
import { runJson } from '../../support/command';
import { checkpointAt } from '../../support/models/checkpoints';
import { scratch } from '../../support/paths';
import { write } from '../../support/studies';
import { printRows } from '../figures';
import { referenceStudy } from '../workloads';

const MODEL = process.env.GGUF_MODEL ?? 'HuggingFaceTB/SmolLM2-135M';
const TYPES = ['BF16', 'Q8_0', 'Q4_K_M'];
const VOCABULARIES = ['llama-spm', 'llama-bpe', 'qwen2', 'gpt-2', 'phi-3', 'starcoder', 'refact'];
const CHUNK = 256;
/** In per cent of the checkpoint's perplexity. */
const MOST_FOR_Q8_0 = 0.5;

const { LLAMA_CPP = 'llama.cpp', PYTHON = 'python3' } = process.env;

const percent = (value: number, of: number) =>
  `${value < of ? '−' : '+'}${Math.abs(100 * (value / of - 1)).toFixed(2)}%`;

const englishTask = () => referenceStudy('first').study.tasks[2];

function exported() {
  const folder = process.env.GGUF_FILES ?? scratch();
  const paths = TYPES.map((type) => join(folder, `${MODEL.split('/')[1]}.${type}.gguf`));
  if (!existsSync(paths[0])) {
    const download = `from huggingface_hub import snapshot_download as s; print(s('${MODEL}'))`;
    const checkpoint = execFileSync(PYTHON, ['-c', download], { encoding: 'utf8' }).trim();
    const converter = join(LLAMA_CPP, 'convert_hf_to_gguf.py');
    execFileSync(PYTHON, [converter, checkpoint, '--outtype', 'bf16', '--outfile', paths[0]], { stdio: 'pipe' });
  }
  for (const [index, path] of paths.entries())
    if (!existsSync(path)) execFileSync('llama-quantize', [paths[0], path, TYPES[index]], { stdio: 'pipe' });
  return paths;
}

const tokenizerIn = async ({ file, ...setup }) => loadTokenizer(await readJson(file), setup);

/** llama.cpp keeps real vocabularies, with texts and the tokens that each model's own tokenizer gives for them. */
async function vocabularyRow(name: string) {
  const path = join(LLAMA_CPP, `models/ggml-vocab-${name}.gguf`);
  const { metadata } = await readGgufHeader(await diskFile(path, path));
  const { encode } = await tokenizerIn(textOf(metadata, path).tokenizer);
  const texts = readFileSync(`${path}.inp`, 'utf8').split('\n__ggml_vocab_test__\n').slice(0, -1);
  const expected = readFileSync(`${path}.out`, 'utf8').split('\n');
  const same = texts.filter((text, index) => encode(text).join(' ') === expected[index].trim());
  return [name, `${same.length} of ${texts.length}`];
}

/** llama-perplexity cuts a text into chunks, and scores the second half of each. */
async function againstLlamaCpp(path: string, type: string, documents: string) {
  const lines = readFileSync(documents, 'utf8').trim().split('\n');
  const text = lines.map((line) => JSON.parse(line).text).join(' ');
  const options = ['-m', path, '-f', write('text.txt', text), '-c', String(CHUNK), '--chunks', '4', '-t', '1'];
  const { stdout, stderr } = spawnSync('llama-perplexity', options, { encoding: 'utf8' });
  const theirs = Number(/Final estimate: PPL = ([\d.]+)/.exec(stdout + stderr)[1]);

  const { blueprint, files, read } = await checkpointAt(path);
  const { encode, decode } = await tokenizerIn({ ...blueprint.tokenizer, file: files[blueprint.tokenizer.file].file });
  const tokens = encode(text);
  const requests = range(4).map((chunk) => {
    const [start, middle, end] = [0, CHUNK / 2 + 1, CHUNK].map((offset) => chunk * CHUNK + offset);
    const [context, continuation] = [tokens.slice(start, middle), tokens.slice(middle, end)].map((part) =>
      decode(part),
    );
    return { kind: 'likelihood', context, continuations: [continuation] };
  });
  const engine = await openEngine(await nodeRuntime('native'), blueprint, read, 'f32');
  const logProbs = [];
  await engine.answer(requests, async ({ finished }) => {
    for (const { response } of finished) logProbs.push(...response.texts[0].logProbs);
  });
  await engine.close();
  if (logProbs.length !== 4 * (CHUNK / 2 - 1)) throw new Error('The chunks did not give the same tokens again.');
  const ours = Math.exp(-mean(logProbs));
  return [type, theirs.toFixed(3), ours.toFixed(3), percent(ours, theirs)];
}

export async function ggufBench() {
  const paths = exported();
  const stages = [MODEL, ...paths].map((model, stage) => ({ name: TYPES[stage - 1] ?? 'safetensors', model }));
  const tasks = [englishTask()];
  const rows = [];
  for (const precision of ['f32', 'q8']) {
    const { scores } = await runJson(write('study.json', { stages, tasks, precision }), scratch());
    const [own, ...others] = scores.flat();
    rows.push([precision, own.toFixed(3), ...others.map((value) => `${value.toFixed(3)} (${percent(value, own)})`)]);
    if (Math.abs(100 * (others[1] / own - 1)) > MOST_FOR_Q8_0) process.exitCode = 1;
  }
  printRows(['Perplexity at', ...stages.map(({ name }) => name)], rows);
}

export async function llamaCppBench() {
  const vocabularies = [];
  for (const name of VOCABULARIES) vocabularies.push(await vocabularyRow(name));
  printRows(['Vocabulary', 'texts with the same tokens'], vocabularies);

  const [paths, peers] = [exported(), []];
  for (const [index, path] of paths.entries())
    peers.push(await againstLlamaCpp(path, TYPES[index], englishTask().data));
  printRows(['File', 'llama-perplexity', 'Ebbline at f32', 'difference'], peers);
}
