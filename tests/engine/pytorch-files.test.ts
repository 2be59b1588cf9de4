/** The files of torch.save, which tools/make_pytorch_fixtures.py wrote from the safetensors that they are held to. */
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { treeOf } from '../../src/data/drop';
import { blobFile } from '../../src/data/files';
import { weightsOf } from '../../src/engine/weights/evaluator';
import { adapt } from '../../src/models/adapters/adapt';
import { loneAdapterIn, openAdapter } from '../../src/models/adapters/adapter';
import { checkpointOf, identify } from '../../src/models/checkpoint';
import { openModel } from '../../src/models/open';
import { readFolders } from '../../src/models/trainer/trainer-folder';
import { gather, isContiguous } from '../../src/models/weights/pytorch/views';
import { openTensorFile } from '../../src/models/weights/tensor-file';
import { checkpointAt } from '../support/models/checkpoints';
import { dropOf, runFolder } from '../support/models/trainer-folders';
import { FIXTURES, scratch } from '../support/paths';
import { sourcesAt } from '../support/tasks';
import { mockHub, staticHost } from '../support/web';

const [BASE, ADAPTER] = ['gpt2', 'conv1d'].map((name) => join(FIXTURES, 'adapters', name));
const bytesOf = (form: string) => readFileSync(join(FIXTURES, 'pytorch', form, 'pytorch_model.bin'));

function saved(form: string, folder = scratch()) {
  const original = form === 'adapter' ? ADAPTER : BASE;
  cpSync(original, folder, { recursive: true, filter: (path) => !path.endsWith('.safetensors') });
  cpSync(join(FIXTURES, 'pytorch', form), folder, { recursive: true });
  return folder;
}

/** Each tensor is read in two runs of rows, as a backend reads a large one. */
async function valuesOf({ blueprint, read }) {
  const [weights, values] = [weightsOf(blueprint, read), {}];
  for (const [name, { shape }] of blueprint.tensors)
    values[name] = [...(await weights(name, 0, 3)), ...(await weights(name, 3, shape[0]))].join();
  return { values, head: blueprint.headModule };
}

test.each(['tied', 'views', 'before-1.6', 'zip64', 'sharded', 'bf16-parameters'])(
  'the form "%s" has the values of its safetensors, and its head stays tied',
  async (form) => {
    const original = form.startsWith('bf16') ? saved('bf16-safetensors') : BASE;
    expect(await valuesOf(await checkpointAt(saved(form)))).toEqual(await valuesOf(await checkpointAt(original)));
  },
);

test("PEFT's adapter_model.bin changes a model as its safetensors does", async () => {
  const { folder } = sourcesAt();
  const adapted = async (base: string, adapter: string) =>
    valuesOf(checkpointOf(adapt(await openModel(await folder(base), 'f32'), await openAdapter(await folder(adapter)))));
  const expected = await adapted(BASE, ADAPTER);
  expect(await adapted(saved('tied'), saved('adapter'))).toEqual(expected);
  expect(expected).not.toEqual(await valuesOf(await checkpointAt(BASE)));
});

test('safetensors wins, and a .bin file beside it changes no fingerprint', async () => {
  const [model, adapter] = [saved('other-class'), saved('adapter')];
  cpSync(BASE, model, { recursive: true });
  expect(await identify(await checkpointAt(model))).toEqual(await identify(await checkpointAt(BASE)));

  cpSync(ADAPTER, adapter, { recursive: true });
  cpSync(join(FIXTURES, 'pytorch/training-state'), adapter, { recursive: true });
  const [both, alone] = await Promise.all([adapter, ADAPTER].map(sourcesAt().folder));
  expect(await identify(await openAdapter(both))).toEqual(await identify(await openAdapter(alone)));
  expect(await loneAdapterIn(both)).toBeDefined();
});

test.each(['tied', 'sharded'])('"%s" is one model on disk, on the Hub, at a URL and in a drop', async (form) => {
  const root = scratch();
  const onDisk = await checkpointAt(saved(form, join(root, 'model')));
  const [hub, host] = [await mockHub(root), await staticHost(root)];
  onTestFinished(() => [hub, host].forEach(({ close }) => close()));
  const { folder } = sourcesAt(hub.url);
  const dropped = treeOf(dropOf(join(root, 'model'))).children[0].folder;
  for (const place of [await folder('tiny/model'), await folder(`${host.url}/model`), dropped]) {
    const checkpoint = checkpointOf(await openModel(place, 'f32'));
    for (const { file } of checkpoint.files) await file.remote?.download();
    expect(await valuesOf(checkpoint)).toEqual(await valuesOf(onDisk));
    expect((await identify(checkpoint)).fingerprint).toBe((await identify(onDisk)).fingerprint);
  }
  // A request for each tensor would soon reach the Hub's rate limit.
  const requests = hub.requests.filter(({ path }) => /cdn.*(model|00001-of-\d+)\.bin$/.test(path));
  expect(requests.length).toBeLessThanOrEqual(8);
});

test("a trainer's final model is known for a copy of its last checkpoint, however it was saved", async () => {
  const as = (form: string) => (folder: string) => saved(form, folder);
  const run = runFolder({ 'checkpoint-1': as('bf16-parameters'), 'checkpoint-2': as('tied'), '': as('zip64') });
  const [{ stages, note }] = await readFolders(treeOf(dropOf(run)));
  expect(stages.map(({ label }) => label)).toEqual(['run/checkpoint-1', 'run/checkpoint-2']);
  expect(note.passedOver).toEqual([]);
});

test('a missing shard is named', async () => {
  const folder = saved('sharded');
  rmSync(join(folder, 'pytorch_model-00002-of-00002.bin'));
  await expect(checkpointAt(folder)).rejects.toThrow('the shard pytorch_model-00002-of-00002.bin is missing');
});

const opened = (bytes) => openTensorFile(blobFile('m/pytorch_model.bin', new Blob([bytes])));

test.each([
  [bytesOf('other-class'), 'it names fractions.Fraction, and Ebbline reads only plain tensors. Nothing in it was run.'],
  [bytesOf('training-state'), 'its entry "model" is not a tensor. Save the weights alone'],
  ['version https://git-lfs.github.com/spec/v1', 'this is a Git LFS pointer'],
])('a file that is no state dict is refused (%#)', async (bytes, cause) => {
  await expect(opened(bytes)).rejects.toThrow(`m/pytorch_model.bin: ${cause}`);
});

test.each(['tied', 'before-1.6'])('"%s" counts as damaged wherever it is cut off', async (form) => {
  const bytes = bytesOf(form);
  const property = fc.asyncProperty(fc.nat(bytes.length - 1), async (length) => {
    await expect(opened(bytes.subarray(0, length))).rejects.toMatchObject({ remedy: { isDamaged: true } });
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('any part of any view is gathered in row order', () => {
  const axes = fc.array(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.nat(9)), { maxLength: 3 });
  const stored = Uint8Array.from(range(200));
  const property = fc.property(axes, fc.nat(), fc.nat(), (own, a, b) => {
    const layout = { shape: own.map(([length]) => length), strides: own.map(([, stride]) => stride) };
    const places = own.reduce(
      (all, [length, stride]) => all.flatMap((at) => range(length).map((i) => at + i * stride)),
      [0],
    );
    const expected = places.flatMap((place) => [2 * place, 2 * place + 1]);
    const [start, end] = [a, b].map((at) => at % (expected.length + 1)).sort((x, y) => x - y);
    expect([...gather(stored, layout, 2, start, end)]).toEqual(expected.slice(start, end));
    expect(isContiguous(layout)).toBe(places.every((place, index) => place === index));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
