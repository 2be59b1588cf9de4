import { copyFileSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { diskFiles } from '../../src/data/disk-node';
import { openExport } from '../../src/models/onnx-export/export';
import { openModel } from '../../src/models/open';
import { OnnxGraph } from '../../src/engine/onnx/onnx';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { openEngine } from '../../src/engine/engine';
import { sum } from '../../src/common/numbers';
import { modelPath } from '../support/models/checkpoints';
import { copyExport, EXPORT_EXPECTED, exportPath, EXPORTS } from '../support/models/exports';
import { FIXTURES } from '../support/paths';
import { readJson, write } from '../support/studies';

const exportAt = async (folder: string, precision = 'q8') =>
  openExport((await diskFiles('.').folder(folder))!, precision);

async function engineAt(folder: string, device = 'native', change = {}) {
  const { blueprint, read } = await exportAt(folder);
  const engine = await openEngine({ ...(await nodeRuntime(device)), ...change }, blueprint, read, 'q8');
  onTestFinished(() => engine.close());
  return engine;
}

async function ask(engine, requests) {
  const responses = [];
  await engine.answer(requests, async ({ finished }) => {
    for (const { index, response } of finished) responses[index] = response;
  });
  return responses;
}

const rows = (name: string) =>
  readFileSync(join(FIXTURES, 'rows', name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function withConfig(name: string, change: object) {
  const folder = copyExport(name);
  write('config.json', { ...readJson(join(folder, 'config.json')), ...change }, folder);
  return folder;
}

/** Names of equal length keep the file's structure whole. */
function withRenamed(from: string, to: string) {
  const folder = copyExport('llama-int8');
  const path = join(folder, 'onnx/model_quantized.onnx');
  writeFileSync(path, readFileSync(path, 'latin1').replaceAll(from, to), 'latin1');
  return folder;
}

const refusal = (words: string) => ({ name: 'InputError', message: expect.stringContaining(words) });

describe.each(['native', 'wasm'])('on %s', (device) => {
  test.each(EXPORTS)('%s generates what onnxruntime does in Python', async (name) => {
    const cases = EXPORT_EXPECTED.generations[EXPORTS.indexOf(name)];
    const requests = cases.map(({ context, maxTokens }) => ({ kind: 'generation', context, maxTokens, stops: [] }));
    const responses = await ask(await engineAt(exportPath(name), device), requests);
    const same = cases.filter(({ text }, index) => responses[index].text === text);
    // A tipped int8 rounding may turn a near tie.
    expect(same.length).toBeGreaterThanOrEqual(cases.length - (name.endsWith('int8') ? 1 : 0));
  });

  test('data that is missing or cut off is named', async () => {
    const [cut, missing] = [copyExport('qwen2-q4'), copyExport('qwen2-q4')];
    truncateSync(join(cut, 'onnx/model_q4.onnx_data'), 60_000);
    rmSync(join(missing, 'onnx/model_q4.onnx_data'));
    for (const folder of [cut, missing]) {
      await expect(engineAt(folder, device)).rejects.toMatchObject(refusal('Copy model_q4.onnx_data'));
    }
  });

  test('a graph with an unknown operator is not blamed on the device', async () => {
    await expect(engineAt(withRenamed('Softmax', 'Hardmix'), device)).rejects.toMatchObject(
      refusal('model_quantized.onnx: onnxruntime cannot read this graph'),
    );
  });
});

test('a generation ends at a stop string, and requests of all kinds keep their places', async () => {
  const { context, maxTokens, text } = EXPORT_EXPECTED.generations[1].find(({ text }) => /.[a-z]{2}/.test(text));
  const stop = /(?<=.)[a-z]{2}/.exec(text)[0];
  const [generation, document] = await ask(await engineAt(exportPath('qwen2-q4')), [
    { kind: 'generation', context, maxTokens, stops: [stop] },
    { kind: 'document', text: 'Hi', window: 32 },
  ]);
  expect(generation.text).toBe(text.split(stop)[0]);
  expect(document.texts[0].offsets).toEqual([0, 1]);
});

test.each(EXPORTS)('the length of a pass changes nothing in %s', async (name) => {
  const requests = [
    ...rows('quiz.jsonl').map(({ question, choices }) => ({
      kind: 'likelihood',
      context: `Question: ${question}\nAnswer:`,
      continuations: choices.map((choice) => ` ${choice}`),
    })),
    ...rows('passages.jsonl').map(({ text }) => ({ kind: 'document', text, window: 32 })),
  ];
  const totals = async (passTokens: number) =>
    (await ask(await engineAt(exportPath(name), 'native', { passTokens }), requests)).flatMap(({ texts }) =>
      texts.map(({ logProbs }) => sum(logProbs)),
    );
  expect(await totals(5)).toEqual((await totals(256)).map((total) => expect.closeTo(total, 3)));
});

test.each(EXPORTS)('in %s, choices of one token score together as they do alone', async (name) => {
  const request = (continuations: string[]) => ({ kind: 'likelihood', context: 'Answer:\n', continuations });
  const choices = ['A', 'B', 'Cat', 'D'];
  const [together, ...alone] = await ask(await engineAt(exportPath(name)), [
    request(choices),
    ...choices.map((choice) => request([choice])),
  ]);
  expect(together.texts.map(({ logProbs }) => sum(logProbs))).toEqual(
    alone.map(({ texts }) => expect.closeTo(sum(texts[0].logProbs), 3)),
  );
});

test('an int8 pass whose logits would not fit is refused', async () => {
  const engine = await engineAt(withConfig('llama-int8', { vocab_size: 2 ** 24 }));
  const requests = [{ kind: 'document', text: rows('passages.jsonl')[0].text, window: 32 }];
  await expect(ask(engine, requests)).rejects.toMatchObject(refusal('must read 32 tokens in one pass'));
});

test("a token past the export's vocabulary is refused", async () => {
  const engine = await engineAt(withConfig('llama-int8', { vocab_size: 10 }));
  await expect(ask(engine, [{ kind: 'document', text: 'Hi', window: 32 }])).rejects.toMatchObject(
    refusal('the model has only 10'),
  );
});

test.each([
  ['logits', 'hidden', 'it has no output "logits"'],
  ['position_ids', 'pixel_values', 'it needs "pixel_values"'],
  ['present.', 'nothing.', 'it keeps no key-value cache'],
])('a graph with other inputs or outputs than %s is refused', async (from, to, words) => {
  await expect(engineAt(withRenamed(from, to))).rejects.toMatchObject(refusal(words));
});

describe('opening an export', () => {
  function withGraphs(...names: string[]) {
    const folder = copyExport('llama-int8');
    rmSync(join(folder, 'onnx/model_quantized.onnx'));
    for (const name of names) write(name, new OnnxGraph().encode(), folder);
    return folder;
  }

  const [F32, INT8, Q4] = ['float32 (onnx/model.onnx)', 'int8 (onnx/model_int8.onnx)', 'int4 (model_q4.onnx)'];
  test.each([
    [
      ['onnx/model.onnx', 'onnx/model_int8.onnx', 'model_q4.onnx'],
      [F32, INT8, Q4],
    ],
    [
      ['onnx/model.onnx', 'model_q4.onnx'],
      [F32, F32, Q4],
    ],
    [
      ['onnx/model.onnx', 'onnx/model_int8.onnx'],
      [F32, INT8, INT8],
    ],
    [
      ['onnx/model_int8.onnx', 'model_q4.onnx', 'onnx/model_fp16.onnx'],
      [INT8, INT8, Q4],
    ],
  ])('of %j, the precision picks the file', async (names, quantizations) => {
    const folder = withGraphs(...names);
    const opened = await Promise.all(['f32', 'q8', 'q4'].map((precision) => exportAt(folder, precision)));
    expect(opened.map(({ quantization }) => quantization)).toEqual(quantizations);
  });

  test('a quantized graph is not called float32 for its name', async () => {
    const folder = copyExport('llama-int8');
    renameSync(join(folder, 'onnx/model_quantized.onnx'), join(folder, 'model.onnx'));
    expect((await exportAt(folder)).quantization).toBe('int8 (model.onnx)');
  });

  test('safetensors win, and a folder without a graph is no export', async () => {
    const both = copyExport('llama-int8');
    copyFileSync(join(modelPath('tied-bf16'), 'model.safetensors'), join(both, 'model.safetensors'));
    copyFileSync(join(modelPath('tied-bf16'), 'config.json'), join(both, 'config.json'));
    expect(await openModel(await diskFiles('.').folder(both), 'q8')).toHaveProperty('tensors');
    expect(await exportAt(withGraphs())).toBeUndefined();
  });

  test('its files are those that decide its responses', async () => {
    const folder = copyExport('qwen2-q4');
    for (const name of ['model_q4.onnx_data_1', 'model_q4.onnx_data_2', 'model.onnx_data'])
      write(`onnx/${name}`, 'x', folder);
    expect((await exportAt(folder)).files.map(({ name }) => name).sort()).toEqual([
      'config.json',
      'onnx/model_q4.onnx',
      'onnx/model_q4.onnx_data',
      'onnx/model_q4.onnx_data_1',
      'onnx/model_q4.onnx_data_2',
      'tokenizer.json',
      'tokenizer_config.json',
    ]);
  });

  test('a graph that is cut off anywhere, or is no graph, is named', async () => {
    const folder = copyExport('llama-int8');
    const whole = readFileSync(join(folder, 'onnx/model_quantized.onnx'));
    for (const length of [100, whole.length >> 1, whole.length - 1]) {
      write('onnx/model_quantized.onnx', whole.subarray(0, length), folder);
      await expect(exportAt(folder)).rejects.toMatchObject(refusal('model_quantized.onnx: the file is cut off'));
    }
    for (const content of ['', 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n']) {
      write('onnx/model_quantized.onnx', content, folder);
      await expect(exportAt(folder)).rejects.toMatchObject(refusal('this is not an ONNX model'));
    }
  });

  test('another kind of model, half precision and the onnx folder alone are refused', async () => {
    await expect(exportAt(withConfig('llama-int8', { model_type: 'bert' }))).rejects.toMatchObject(
      refusal('config.json: transformers.js 4.3.2 knows no causal language model of the type "bert"'),
    );
    await expect(exportAt(withGraphs('onnx/model_q4f16.onnx'))).rejects.toMatchObject(refusal('computes in float16'));
    await expect(exportAt(exportPath('qwen2-q4/onnx'))).rejects.toMatchObject(refusal('there is no config.json'));
  });
});
