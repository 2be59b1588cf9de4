import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test, vi } from 'vitest';
import { checkOutFolder, writeFolder } from '../../src/cli/out-folder';
import { InputError } from '../../src/common/errors';
import { blobFile } from '../../src/data/files';
import { ebbline, runJson } from '../support/command';
import { copyModel } from '../support/models/checkpoints';
import { ADAPTERS } from '../support/models/saved';
import { FIXTURES, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';

const [home, cache] = [scratch(), scratch()];
const base = copyModel('headless-f32', { max_position_embeddings: 2048 }, join(home, 'my models/small'));
const tasks = [{ name: 'text', benchmark: 'perplexity', data: join(FIXTURES, 'rows/passages.jsonl'), window: 32 }];
const stages = [
  { name: 'base', model: 'my models/small' },
  ...['lora', 'dora'].map((name) => ({ name, after: 'base', adapters: [join(ADAPTERS, name)] })),
  { name: 'scaled', after: 'base', merge: { method: 'linear', of: ['base', 'lora'], weight: 0.4 } },
  { name: 'slerp', after: 'base', merge: { method: 'slerp', of: ['scaled', 'dora'] } },
];
const study = write('study.json', { precision: 'f32', stages, tasks }, home);
const save = (stage, out, from = study) =>
  ebbline(['save', from, stage, '--out', out, '--shard-size', '50kB', '--cache', cache]);
const cardIn = (out) => readFileSync(join(out, 'README.md'), 'utf8');

test('a saved merge scores as its stage did, and its card says how it was made and what it scored', async () => {
  const [early, scaled, slerp] = ['early', 'scaled', 'deep/slerp'].map((name) => join(scratch(), name));
  expect(await save('scaled', early)).toMatchObject({ code: 0, stderr: expect.stringContaining('has no score') });
  expect(cardIn(early)).toContain('No scores of it');

  const { scores } = await runJson(study, cache, ['--device', 'wasm']);
  expect((await save('scaled', scaled)).stderr).toBe(`Saved "scaled" to ${scaled}, as a PEFT adapter on ${base}.\n`);
  expect((await save('slerp', relative('.', slerp))).stderr).toContain('as a whole transformers model');
  expect(readdirSync(slerp)).toContain('model-00002-of-00003.safetensors');
  const card = cardIn(slerp);
  expect(card).toContain('- Step 2 is a linear merge of small and step 1, in which the second has the weight 0.4.');
  expect(card).toMatch(new RegExp(`\\| text \\|.*\\| ${scores[0][0].toFixed(2)} .*\\| ${scores[4][0].toFixed(2)} `));
  for (const path of [home, FIXTURES, 'my models']) expect(card + cardIn(scaled)).not.toContain(path);

  const saved = [scaled, slerp].map((model, place) => ({ name: `saved ${place}`, model }));
  const again = await runJson(write('study.json', { precision: 'f32', stages: saved, tasks }), cache, [
    '--device',
    'wasm',
  ]);
  again.scores.forEach(([score], place) => expect(score / scores[3 + place][0]).toBeCloseTo(1, 4));
});

test('a stage on a server is neither asked nor saved, and a misspelt stage gets a hint', async () => {
  const served = { name: 'served', endpoint: 'https://server.invalid/v1', model: 'theirs' };
  const [from, out] = [write('served.json', { stages: [stages[0], served, stages[1]], tasks }, home), scratch()];
  expect(await save('served', out, from)).toMatchObject({ code: 2, stderr: expect.stringContaining('has no weights') });
  expect((await save('lore', out, from)).stderr).toContain('Did you mean "lora"?');
  expect((await save('lora', out, from)).stderr).not.toContain('warning');
  expect(readJson(join(out, 'adapter_config.json')).base_model_name_or_path).toBe(base);
});

const folderWith = (read) => ({
  names: ['config.json', 'model.safetensors'],
  file: async (name) => (name === 'config.json' ? blobFile(name, new Blob(['{}'])) : { size: 3, read }),
});

test("the user's files are never written over, even one that appears during the save", async () => {
  const parent = scratch();
  const notes = write('notes.txt', 'mine', parent);
  await expect(checkOutFolder(parent)).rejects.toThrow(/it holds "notes.txt".*new or empty folder/);
  await expect(checkOutFolder(notes)).rejects.toThrow('it is a file');
  await expect(checkOutFolder(join(notes, 'below'))).rejects.toThrow('notes.txt is a file');

  const out = scratch();
  const intruding = folderWith(async () => (write('README.md', 'mine', out), new Uint8Array(3)));
  await expect(writeFolder(out, intruding, 'card')).rejects.toThrow('it holds "README.md"');
  expect([readdirSync(out), cardIn(out)]).toEqual([['README.md'], 'mine']);
});

test.each([false, true])('a save that fails or is stopped leaves nothing (the folder exists: %s)', async (isThere) => {
  const parent = scratch();
  const out = join(parent, 'out');
  if (isThere) mkdirSync(out);
  const left = () => readdirSync(parent, { recursive: true });
  const failing = folderWith(() => Promise.reject(new InputError('diverged')));
  await expect(writeFolder(out, failing, 'card')).rejects.toThrow('diverged');
  expect(left()).toEqual(isThere ? ['out'] : []);

  let atExit;
  const exit = vi.spyOn(process, 'exit').mockImplementation((code) => {
    atExit = [code, left()];
    throw new Error('ended');
  });
  const stopped = folderWith(async () => process.listeners('SIGINT').at(-1)('SIGINT'));
  await expect(writeFolder(out, stopped, 'card')).rejects.toThrow('ended');
  exit.mockRestore();
  expect(atExit).toEqual([130, isThere ? ['out'] : []]);
  expect(existsSync(join(out, 'config.json'))).toBe(false);
});
