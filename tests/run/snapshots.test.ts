/** How a trainer's snapshots open: on which base, with which tokenizer, and which of their faults are damage. */
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { nodeFiles } from '../../src/cli/node-platform';
import { localServer } from '../../src/cli/server/server';
import { readStudyFile } from '../../src/cli/inputs';
import { ServerClient } from '../../src/data/served';
import { folderNotices, identifyStage } from '../../src/run/stages/source';
import { isSameRun } from '../../src/models/trainer/same-run';
import { openStages } from '../../src/run/stages/stages';
import { takeDrop } from '../../src/worker/drops/intake';
import { modelPath } from '../support/models/checkpoints';
import { FIXTURES, scratch } from '../support/paths';
import { adapter, BASE, copied, cut, dropOf, files, model } from '../support/models/trainer-folders';
import { newWorkspace, runFolder, without } from '../support/models/trainer-folders';

const TOKENIZER = ['tokenizer.json', 'tokenizer_config.json'];
const [lora, dora, head] = ['lora', 'dora', 'head'].map((name) => adapter(name));
const base = { name: 'base', model: BASE };

const onDisk = (root: string) => nodeFiles(root, scratch()).sources;
const opening = (stages: object[], sources) =>
  openStages(
    { precision: 'f32', stages: stages.map((stage, place) => ({ name: `s${place}`, ...stage })) },
    sources,
    new Map(),
  );
const opened = (root: string, ...stages: object[]) => Promise.all(opening(stages, onDisk(root)));
const printOf = async (stage) => (await identifyStage(stage)).fingerprint;
const lastPrint = async (root: string, ...stages: object[]) => printOf((await opened(root, ...stages)).at(-1));

async function served(root: string, study: object, notes?: object[]) {
  const server = localServer(scratch(), { study, notes, ...nodeFiles(root, scratch()) }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const client = new ServerClient(`http://localhost:${server.address().port}`);
  return { client, workspace: newWorkspace({ server: client, servedStudy: study }) };
}

describe('adapters of successive stages', () => {
  const logged = (...losses: unknown[]) =>
    files({ 'trainer_state.json': `{"log_history": [${losses.map((loss) => `{"loss": ${loss}}`)}]}` });

  test.each([
    ['snapshots of one folder', { 'checkpoint-1': lora, 'checkpoint-2': dora }, true],
    ['a snapshot and the final model', { step_1: lora, final: dora }, true],
    ['a snapshot and its folder', { 'checkpoint-1': lora, '': dora }, true],
    ['renamed copies with one history', { a: [lora, logged('NaN', 2)], b: [dora, logged('NaN', 2, 1)] }, true],
    ['siblings with other histories', { a: [lora, logged(3, 2)], b: [dora, logged(4, 2, 1)] }, false],
    ['siblings with empty histories', { a: [lora, logged()], b: [dora, logged()] }, false],
    ['snapshots of two folders', { 'a/checkpoint-1': lora, 'b/checkpoint-2': dora }, false],
    ['steps that name two bases', { step_1: lora, step_2: adapter('dora', { base_model_name_or_path: 'm' }) }, false],
  ])('%s: does the second go on the base?', async (_, layout, isOneRun) => {
    const root = runFolder(layout);
    const [first, second] = Object.keys(layout).map((path) => `./${path}`);
    const [, , last] = await opened(root, base, { adapters: [first] }, { adapters: [second] });
    const applied = (await identifyStage(last)).sources.map(({ reference }) => reference);
    expect(applied).toEqual(isOneRun ? [BASE, second] : [BASE, first, second]);
    expect(folderNotices(last)).toEqual(
      isOneRun ? [expect.stringContaining(`${first} and ${second} are checkpoints of one training run`)] : [],
    );
  });

  test('they go on what the first was applied to, also where that one is damaged or is the model', async () => {
    const root = runFolder({ sft: head, step_1: [lora, cut('adapter_model.safetensors')], step_2: dora });
    const chain = [base, ...['./sft', './step_1', './step_2'].map((path) => ({ adapters: [path] }))];
    const [, , damaged, last] = await Promise.allSettled(opening(chain, onDisk(root)));
    expect(damaged.reason.remedy.isDamaged).toBe(true);
    expect(await printOf(last.value)).toBe(await lastPrint(root, { ...base, adapters: ['./sft', './step_2'] }));

    const [, second] = await Promise.allSettled(opening([{ model: './step_1' }, chain[3]], onDisk(root)));
    expect(await printOf(second.value)).toBe(await lastPrint(root, { model: './step_2' }));
  });

  test("the local server lends an adapter's history, so a served page agrees", async () => {
    const root = runFolder({ a: [lora, logged(3)], b: [dora, logged(3, 2)] });
    const stages = [base, { adapters: ['./a'] }, { adapters: ['./b'] }];
    const { workspace } = await served(root, { stages, tasks: [] });
    const [, , last] = await Promise.all(opening(stages, workspace.sources));
    expect(await printOf(last)).toBe(await lastPrint(root, { model: './b' }));
  });

  test('revisions of one repository are one run', async () => {
    const at = (reference: string) => ({
      reference,
      folder: { revision: 'c', names: [], file: async () => undefined },
    });
    expect(await isSameRun(at('me/lora@step-1'), at('me/lora'))).toBe(true);
    expect(await isSameRun(at('me/checkpoint-1'), at('me/checkpoint-2'))).toBe(false);
  });
});

test.each([
  ['cut weights', [model(1), cut('model.safetensors')], true],
  ['a cut config', [model(1), cut('config.json')], true],
  ['a cut tokenizer', [model(1), cut('tokenizer.json')], true],
  ['half a tokenizer', [model(1), without('tokenizer.json')], true],
  ['no weights', [model(1), without('model.safetensors')], true],
  ['no config', [model(1), without('config.json')], true],
  ['a missing shard', [copied(modelPath('sharded-f16'), 'config.json', 'model.safetensors.index.json')], true],
  ['no files', [], true],
  ['a cut adapter', [lora, cut('adapter_model.safetensors')], true],
  ["a cut adapter's config", [lora, cut('adapter_config.json')], true],
  ["no adapter's config", [lora, without('adapter_config.json')], true],
  ["no adapter's weights", [lora, without('adapter_model.safetensors')], true],
  ['an unknown architecture', [model(1), files({ 'config.json': { model_type: 'mamba' } })], false],
  ['a cut .bin file', [model(1), without('model.safetensors'), files({ 'pytorch_model.bin': 'PK' })], true],
  ['an adapter that does not fit', [adapter('conv1d')], false],
  ['no folder', undefined, false],
])('is a snapshot with %s damaged?', async (_, fills, isDamaged) => {
  const root = runFolder(fills ? { 'checkpoint-1': fills } : { '': [] });
  const { name, message, remedy } = await opened(root, { model: './checkpoint-1' }).catch((error) => error);
  expect([name, message]).toEqual(['InputError', expect.stringContaining('./checkpoint-1')]);
  expect(remedy.isDamaged ?? false).toBe(isDamaged);
});

describe('a tokenizer that a snapshot lacks', () => {
  const bare = [model(1), without(...TOKENIZER)];
  const tokenizer = copied(BASE, ...TOKENIZER);
  const added = copied(join(FIXTURES, 'adapters/resized'), ...TOKENIZER);
  const snapshot = { model: './step_1' };
  const printWith = (fills) => lastPrint(runFolder({ step_1: fills }), snapshot);

  test.each([
    ['at the top', { step_1: bare, '': tokenizer }],
    ['with the final model', { step_1: bare, final: model(2) }],
    ['at the top with the config', { step_1: [...bare, without('config.json')], '': model(2) }],
  ])('is found %s', async (_, layout) => {
    expect(await lastPrint(runFolder(layout), snapshot)).toBe(await printWith(model(1)));
  });

  test("is its base's where the vocabulary has that size", async () => {
    const root = runFolder({ step_1: bare, step_2: bare });
    const [, , last] = await opened(root, base, snapshot, { model: './step_2' });
    expect(await printOf(last)).toBe(await printWith(model(1)));
    expect(folderNotices(last)).toEqual([expect.stringContaining(`was given that of ${BASE}`)]);
    const grown = { ...base, adapters: [join(FIXTURES, 'adapters/resized')] };
    await expect(opened(root, grown, snapshot)).rejects.toThrow('its vocabulary has another size');
  });

  test("is found for an adapter, whose fingerprint stays where it is only the base's again", async () => {
    const resized = adapter('resized');
    const root = runFolder({ step_1: [resized, without(...TOKENIZER)], '': added });
    expect(await lastPrint(root, snapshot)).toBe(await printWith(resized));
    expect(await lastPrint(runFolder({ step_1: lora, '': tokenizer }), snapshot)).toBe(await printWith(lora));
  });

  test('is found in a drop, and the folder is known again by its content', async () => {
    const [root, workspace] = [runFolder({ step_1: bare, '': tokenizer }), newWorkspace()];
    await takeDrop(workspace, dropOf(root));
    const [stage] = await Promise.all(opening(workspace.state.draft.stages, workspace.sources));
    expect(await printOf(stage)).toBe(await printWith(model(1)));

    const [{ reference, files: stamps }] = (await identifyStage(stage)).sources;
    workspace.state.expected.set(reference, stamps);
    workspace.folders.clear();
    renameSync(join(root, 'step_1'), join(root, 'step_7'));
    await takeDrop(workspace, dropOf(root));
    expect(workspace.folders.get(reference).path).toBe('run/step_7');
  });

  test('is lent by the local server, with its notes and nothing else of that folder', async () => {
    const root = runFolder({ step_1: bare, best: model(2), '': [tokenizer, files({ 'README.md': 'mine' })] });
    const { study, notes } = await readStudyFile(root);
    const { client, workspace } = await served(root, study, notes);
    const [stage] = await Promise.all(opening(study.stages, workspace.sources));
    expect(await printOf(stage)).toBe(await printWith(model(1)));
    expect(await workspace.folderNotices()).toEqual([expect.stringContaining('also holds best')]);

    const folder = await client.folder(study.stages[0].model);
    const top = await folder.beside('.');
    expect(top.names.toSorted()).toEqual(TOKENIZER);
    expect([await top.file('README.md'), await folder.beside('best'), top.beside]).toEqual(Array(3).fill(undefined));
  });
});

test("an adapter's chat template needs no tokenizer beside it", async () => {
  const root = runFolder({ a: [lora, files({ 'chat_template.jinja': '{{ eos_token }}\r\n' })], b: lora });
  const [own, plain] = await opened(root, { model: './a' }, { model: './b' });
  expect(own.checkpoint.chatTemplate).toMatchObject({
    source: '{{ eos_token }}\n',
    specialTokens: { eos_token: own.checkpoint.blueprint.tokenizer.eosToken },
  });
  expect(own.checkpoint.blueprint.tokenizer.eosToken).toBeTruthy();
  expect(await printOf(own)).not.toBe(await printOf(plain));
});
