/** A GGUF file as a stage: on disk, on the Hub, at a URL, in a drop and in a trainer's folder. */
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readStudyFile } from '../../src/cli/inputs';
import { hubReference } from '../../src/data/references';
import { noticesOf } from '../../src/models/trainer/trainer-folder';
import { leadOf } from '../../src/report/lead';
import { takeChoice, takeDrop } from '../../src/worker/drops/intake';
import { hubEnvironment } from '../support/caches';
import { patched, QUANTIZED, sourceCheckpoint, UNQUANTIZED } from '../support/models/gguf';
import { adapter, dropOf, files, model, newWorkspace, runFolder } from '../support/models/trainer-folders';
import { FIXTURES } from '../support/paths';
import { ranHere } from '../support/results/results';
import { mockHub, staticHost } from '../support/web';

const TEXT = { name: 'text', benchmark: 'perplexity', data: join(FIXTURES, 'rows/passages.jsonl'), window: 32 };
const ran = (models: string[], change = {}) =>
  ranHere({ stages: models.map((model, stage) => ({ name: `s${stage}`, model })), tasks: [TEXT], ...change });
const gguf =
  (...names: string[]) =>
  (folder: string) =>
    names.forEach((name) => cpSync(QUANTIZED, join(folder, name)));

test('an unquantized file scores as its checkpoint does, and a quantized one does not', async () => {
  const report = await ran([sourceCheckpoint(), UNQUANTIZED, QUANTIZED]);
  const [own, unquantized, quantized] = report.scores.flat();
  expect(unquantized).toBeCloseTo(own, 1);
  expect(quantized).not.toBeCloseTo(own, 1);
  expect(report.result.provenance.stages.map(({ rounding }) => rounding)).toEqual([
    undefined,
    'GGUF BF16',
    'GGUF Q2_K',
  ]);
  expect(report.result.provenance.stages[2].sources[0].files.map(({ name }) => name)).toEqual(['llama.Q2_K.gguf']);
  expect(report.warnings.join()).not.toMatch(/quantized differently|tokenizer|identical/);
  expect(leadOf(report).at(-1)).toMatch(/^The export to Q2_K .*"s2" .* "s1"/);
});

test('q4 is refused for a quantized file, and so are adapters and merges', async () => {
  await expect(ran([QUANTIZED], { precision: 'q4' })).rejects.toThrow('Set the precision to q8 or f32');
  const stages = [{ name: 'a', model: QUANTIZED, adapters: [join(FIXTURES, 'adapters/lora')] }];
  await expect(ran([], { stages })).rejects.toThrow('is a GGUF file, which cannot take an adapter');
});

test('a file that cannot be run costs only its own scores', async () => {
  const other = patched(QUANTIZED, 'token_embd.weight', (after) => after.writeUInt32LE(16, 20));
  const { scores, stages } = await ran([sourceCheckpoint(), other]);
  expect([scores[0][0] > 1, stages[1].fault]).toEqual([true, expect.stringContaining('IQ2_XXS')]);
});

test.each([
  ['a/b/m.Q4_K_M.gguf', 'main', 'm.Q4_K_M.gguf'],
  ['a/b/q/m.gguf@v1.0', 'v1.0', 'q/m.gguf'],
  ['https://huggingface.co/a/b/blob/main/m.gguf', 'main', 'm.gguf'],
  ['https://hf.co/a/b/resolve/refs%2Fpr%2F1/m.gguf?download=true', 'refs/pr/1', 'm.gguf'],
])('%s is a file on the Hub', (reference, revision, file) => {
  expect(hubReference(reference)).toEqual({ repository: 'a/b', revision, file });
});

test('the same file is one model on disk, on the Hub and at a URL, and no other is downloaded', async () => {
  const top = runFolder({ several: gguf('a.gguf', 'b.gguf'), one: gguf('a.gguf', 'mmproj-f16.gguf') });
  const [hub, host] = [await mockHub(top), await staticHost(top)];
  onTestFinished(() => (hub.close(), host.close(), void vi.unstubAllEnvs()));
  for (const [name, value] of Object.entries(hubEnvironment(hub.url))) vi.stubEnv(name, value);
  const { result } = await ran([join(top, 'one'), 'tiny/several/a.gguf', 'tiny/one', `${host.url}/one/a.gguf?key=1`]);
  expect(new Set(result.provenance.stages.map(({ fingerprint, fault }) => fault ?? fingerprint)).size).toBe(1);
  expect(hub.requests.filter(({ path }) => /b\.gguf|mmproj/.test(path))).toEqual([]);
  await expect(ran(['tiny/several'])).rejects.toThrow(
    'it holds a.gguf and b.gguf. Name the one to score, such as tiny/several/a.gguf',
  );
  await expect(ran([join(top, 'several')])).rejects.toThrow('Name the one to score');
  await expect(ran(['tiny/several/c.gguf'])).rejects.toThrow('tiny/several/c.gguf: there is no such file');
});

const namesOf = ({ stages }) => stages.map(({ name }) => name);

async function inTerminal(folder: string) {
  const { study, notes = [] } = await readStudyFile(folder);
  return { names: namesOf(study), notices: noticesOf(notes, study).join() };
}

async function inPage(folder: string) {
  const workspace = newWorkspace();
  await takeDrop(workspace, dropOf(folder));
  return { names: namesOf(workspace.state.draft), notices: (await workspace.folderNotices()).join() };
}

describe.each([inTerminal, inPage])("a trainer's folder %o", (read) => {
  const steps = { step_1: model(1), step_2: model(2) };
  test.each([
    ['at its top', { ...steps, '': gguf('m.gguf', 'mmproj.gguf') }, ['step_1', 'step_2', 'm']],
    ['beside the final model', { ...steps, '': [model(3), gguf('m.gguf')] }, ['step_1', 'step_2', 'run', 'm']],
    [
      'in a folder of their own',
      { ...steps, gguf: [gguf('a.gguf', 'b.gguf'), files({ 'config.json': {} })] },
      ['step_1', 'step_2', 'a', 'b'],
    ],
    ['in a checkpoint', { ...steps, step_1: [model(1), gguf('m.gguf')] }, ['step_1', 'm', 'step_2']],
    ['beside a copy of the best', { ...steps, '': [model(1), gguf('m.gguf')] }, ['step_1', 'm', 'step_2']],
  ])('has its exports %s follow their source', async (_, layout, names) => {
    const found = await read(runFolder(layout));
    expect(found.names).toEqual(names);
    expect(found.notices).not.toContain('not scored');
  });

  test('leaves out, and names, the files of other models', async () => {
    const found = await read(runFolder({ ...steps, other: [model(5), gguf('m.gguf')], '': gguf('base.Q8_0.gguf') }));
    expect(found).toEqual({
      names: ['step_1', 'step_2'],
      notices: expect.stringMatching(/base.Q8_0.gguf.*other\/m.gguf/),
    });
  });

  test('applies no adapter to an export', async () => {
    expect((await read(runFolder({ step_1: adapter('lora'), '': gguf('m.gguf') }))).names).toEqual([
      'base',
      'step_1',
      'm',
    ]);
  });
});

test('the command line takes a file, with its base', async () => {
  const { study } = await readStudyFile(QUANTIZED, { base: 'a/b' });
  expect(study.stages).toMatchObject([{ model: 'a/b' }, { name: 'llama.Q2_K', model: QUANTIZED }]);
});

describe('in the page', () => {
  const loose = (path: string) => ({ path, file: new Blob([readFileSync(QUANTIZED)]) });

  test('loose files become stages, after the folders that came with them', async () => {
    const workspace = newWorkspace();
    await takeDrop(workspace, [loose('./a.gguf'), ...dropOf(runFolder({ '': model(1) }))]);
    expect(workspace.state.draft.stages.map(({ model }) => model)).toEqual(['./run', './a.gguf']);
    expect((await workspace.sources.folder('./a.gguf')).names).toEqual(['a.gguf']);
  });

  test.each([
    ['./out/m.gguf', (workspace) => takeDrop(workspace, [loose('m.gguf')])],
    ['./out', (workspace) => takeDrop(workspace, [loose('/out/m.gguf')])],
    [
      './m.gguf',
      (workspace) => takeChoice(workspace, [loose('renamed.gguf')], { reference: './m.gguf', kind: 'folder' }),
    ],
  ])('a file supplies %s', async (reference, supply) => {
    const workspace = newWorkspace();
    workspace.state.draft.stages.push({ name: 'a', model: reference, learned: [] });
    await supply(workspace);
    expect([workspace.missing(), namesOf(workspace.state.draft)]).toEqual([[], ['a']]);
  });
});
