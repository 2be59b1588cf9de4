/**
 * npm run bench -- merges
 *
 * What adapters and merges add to loading a random llama of Qwen2.5-0.5B's sizes at q8 on WASM, and what a distance
 * takes. Each stage is loaded in a process of its own, so that the peak memory is its alone. It writes 2 GB of weights.
 */
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { nodePlatform } from '../../../src/cli/node-platform';
import { modelOf } from '../../../src/models/architectures/architectures';
import { shapesOf } from '../../../src/models/architectures/shapes';
import { measure } from '../../../src/engine/weights/distance';
import { openStages } from '../../../src/run/stages/stages';
import { copyModel } from '../../support/models/checkpoints';
import { scratch } from '../../support/paths';
import { readJson, write } from '../../support/studies';
import { randomTensors } from '../../support/models/random-tensors';

const RANK = 16;
const MOST_MEMORY = 1.5;
const SIZES = {
  ...{ vocab_size: 151936, hidden_size: 896, intermediate_size: 4864, num_hidden_layers: 24 },
  ...{ num_attention_heads: 14, num_key_value_heads: 2, head_dim: 64 },
};
const stages = [
  { name: 'one checkpoint', model: './base' },
  { name: 'another', model: './other' },
  { name: 'LoRA', model: './base', adapters: ['./a'] },
  { name: 'another LoRA', model: './base', adapters: ['./b'] },
  { name: 'SLERP of two checkpoints', merge: { method: 'slerp', of: ['one checkpoint', 'another'] } },
  { name: 'linear merge of two LoRAs', merge: { method: 'linear', of: ['LoRA', 'another LoRA'] } },
];

function writeFolders(root: string) {
  const folders = ['base', 'other'].map((name) => copyModel('tied-bf16', SIZES, join(root, name)));
  const model = modelOf(readJson(join(folders[0], 'config.json')));
  const shapes = [...shapesOf(model, model.head.embedding)];
  for (const folder of folders) write('model.safetensors', randomTensors(shapes), folder);

  const linear = shapes.filter(([name]) => name.endsWith('_proj.weight'));
  const factors = linear.flatMap(([name, [rows, columns]]) => [
    [name.replace('weight', 'lora_A.weight'), [RANK, columns]],
    [name.replace('weight', 'lora_B.weight'), [rows, RANK]],
  ]);
  for (const folder of [join(root, 'a'), join(root, 'b')]) {
    mkdirSync(folder);
    write('adapter_config.json', { peft_type: 'LORA', r: RANK }, folder);
    write('adapter_model.safetensors', randomTensors(factors), folder);
  }
}

/** Processor time, so that other work on the machine does not count. */
async function cpuSeconds(work: () => Promise<unknown>) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

async function load(root: string, position: number) {
  const { sources, openEngine } = await nodePlatform({ folder: root, cache: root });
  const opened = await Promise.all(openStages({ precision: 'q8', stages }, sources, new Map()));
  const { checkpoint, assembly } = opened[position];
  const order = { device: 'wasm', checkpoint, precision: 'q8', onShare() {}, signal: new AbortController().signal };
  const loading = await cpuSeconds(async () => (await openEngine(order)).close());
  const measuring = () => measure(opened[0].assembly, assembly);
  const distance = stages[position].adapters && (await cpuSeconds(measuring));
  return { loading, distance, peakBytes: process.resourceUsage().maxRSS * 1024 };
}

const [given, position] = process.argv.slice(2);
if (given) {
  console.log(JSON.stringify(await load(given, Number(position))));
  process.exit();
}

const root = scratch();
try {
  writeFolders(root);
  console.log('| stage | loading | distance | peak memory |\n| --- | --- | --- | --- |');
  let plainBytes;
  for (const [position, { name }] of stages.entries()) {
    if (name.startsWith('another')) continue;
    const output = execFileSync(process.execPath, [...process.execArgv, process.argv[1], root, String(position)]);
    const { loading, distance, peakBytes } = JSON.parse(output.toString());
    const ratio = peakBytes / (plainBytes ??= peakBytes);
    const memory = `${Math.round(peakBytes / 1e6)} MB (${ratio.toFixed(2)}×)`;
    console.log(`| ${name} | ${loading.toFixed(1)} s | ${distance ? `${distance.toFixed(1)} s` : ''} | ${memory} |`);
    if (ratio > MOST_MEMORY) process.exitCode = 1;
  }
} finally {
  rmSync(root, { recursive: true });
}
