import { cpSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openEngine } from '../../src/engine/engine';
import { checkDevice } from '../../src/engine/known-answer';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { checkpointAt, copyModel, editWeights, modelPath } from '../support/models/checkpoints';

const native = await nodeRuntime('native');

async function open(folder: string, runtime = native, precision = 'q8') {
  const { blueprint, read } = await checkpointAt(folder);
  return openEngine(runtime, blueprint, read, precision);
}

async function logProbs(engine, requests) {
  const answers = [];
  await engine.answer(requests, async ({ finished }) => {
    for (const { index, response } of finished) answers[index] = response.texts.flatMap((text) => text.logProbs);
  });
  return answers;
}

test.each(['native', 'wasm'])('on %s a score does not depend on what it is packed with', async (kind) => {
  const runtime = { ...(await nodeRuntime(kind)), dequantizedBytes: 0 };
  const engine = await open(modelPath('sharded-f16'), runtime);
  const words = fc
    .array(fc.constantFrom(' the', ' sea', ' Fähre', '.'), { minLength: 1, maxLength: 10 })
    .map((all) => all.join(''));
  const request = fc.oneof(
    fc.record({
      kind: fc.constant('likelihood'),
      context: words,
      continuations: fc.array(words, { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ kind: fc.constant('document'), text: words, window: fc.integer({ min: 2, max: 9 }) }),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(request, { minLength: 2, maxLength: 6 }),
      fc.integer({ min: 1, max: 40 }),
      async (requests, passTokens) => {
        runtime.passTokens = passTokens;
        const packed = await logProbs(engine, requests);
        runtime.passTokens = 1000;
        for (const [index, alone] of requests.entries()) {
          const [expected] = await logProbs(engine, [alone]);
          // Our own kernels give the very same bits.
          expect(packed[index]).toEqual(kind === 'wasm' ? expected : expected.map((value) => expect.closeTo(value, 4)));
        }
      },
    ),
    { numRuns: 25 },
  );
  await engine.close();
});

test.each([
  ['slightly wrong', (value: number) => value * 1.001, 'it missed a known answer by'],
  ['not a number', () => NaN, 'not a number'],
])('a device whose output is %s fails the check', async (_, spoil, message) => {
  async function create(...options) {
    const session = await native.ort.InferenceSession.create(...options);
    const run = async (feeds) => {
      const outputs = await session.run(feeds);
      outputs.summary.data.set(outputs.summary.data.map(spoil));
      return outputs;
    };
    return { run, inputNames: session.inputNames, release: () => session.release() };
  }
  const faulty = { ...native, ort: { ...native.ort, InferenceSession: { create } } };
  await expect(open(modelPath('tied-bf16'), faulty)).rejects.toThrow(message);
});

test('a device that picks the wrong token fails the check', async () => {
  async function create(graph, options) {
    const spoiled = Buffer.from(Buffer.from(graph).toString('latin1').replaceAll('ArgMax', 'ArgMin'), 'latin1');
    return native.ort.InferenceSession.create(spoiled, options);
  }
  const faulty = { ...native, ort: { ...native.ort, InferenceSession: { create } } };
  await expect(open(modelPath('tied-bf16'), faulty)).rejects.toThrow('it generated other tokens than a known answer');
});

test('a check that was passed is not repeated, and stands for no other device or precision', async () => {
  let sessions = 0;
  let isSpoiled = false;
  async function create(graph, options) {
    sessions++;
    const spoiled = Buffer.from(Buffer.from(graph).toString('latin1').replaceAll('ArgMax', 'ArgMin'), 'latin1');
    return native.ort.InferenceSession.create(isSpoiled ? spoiled : graph, options);
  }
  const runtime = { ...native, passedChecks: new Set<string>(), ort: { ...native.ort, InferenceSession: { create } } };
  await checkDevice(runtime, 'q8');
  const afterFirst = sessions;
  await checkDevice(runtime, 'q8');
  expect(sessions).toBe(afterFirst);

  isSpoiled = true;
  const other = { ...runtime, device: { ...native.device, detail: 'another' } };
  await expect(checkDevice(other, 'q8')).rejects.toThrow('known answer');
  await expect(checkDevice(other, 'q8')).rejects.toThrow('known answer');
  await expect(checkDevice(runtime, 'q4')).rejects.toThrow('known answer');
  const dequantizing = { ...runtime, variantFor: () => ({ isDequantized: true, isFused: false }) };
  await expect(checkDevice(dequantizing, 'q8', { operations: [] })).rejects.toThrow('known answer');
});

test('NaN in the weights is named, where quantization would hide it', async () => {
  const name = 'model.layers.1.mlp.up_proj.weight';
  const folder = editWeights(copyModel('tied-bf16'), (header, data) =>
    data.writeUInt16LE(0x7fc0, header[name].data_offsets[0] + 20),
  );
  await expect(open(folder)).rejects.toThrow(`the tensor ${name} holds NaN`);
});

test("a tokenizer with more tokens than the model's is refused", async () => {
  const folder = copyModel('headless-f32');
  cpSync(`${modelPath('tied-bf16')}/tokenizer.json`, `${folder}/tokenizer.json`);
  const requests = [{ kind: 'document', text: 'the sea', window: 8 }];
  await expect(logProbs(await open(folder), requests)).rejects.toThrow('but the model has only 400');
});
