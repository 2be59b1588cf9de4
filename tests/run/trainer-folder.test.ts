/** A trainer's folder, read on the command line and as a drop. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readStudyFile } from '../../src/cli/inputs';
import { noticesOf } from '../../src/models/trainer/trainer-folder';
import { removeStage } from '../../src/study/edit';
import { startsInMidTraining } from '../../src/study/study';
import { takeDrop } from '../../src/worker/drops/intake';
import { FIXTURES } from '../support/paths';
import { adapter, BASE, cut, dropOf, files, model, newWorkspace, runFolder } from '../support/models/trainer-folders';

const namesOf = ({ stages }) => stages.map(({ name }) => name);

async function inTerminal(folder: string, base?: string) {
  const { study, notes = [] } = await readStudyFile(folder, { base });
  return { study, names: namesOf(study), notices: noticesOf(notes, study).map((text) => text.replace(folder, 'run')) };
}

async function inPage(...folders: string[]) {
  const workspace = newWorkspace();
  expect(await takeDrop(workspace, dropOf(...folders))).toEqual([]);
  const study = workspace.state.draft;
  expect(study.tasks.filter(({ benchmark }) => benchmark !== 'everyday')).toEqual([]);
  return { study, workspace, names: namesOf(study), notices: await workspace.folderNotices() };
}

const [lora, dora, head] = ['lora', 'dora', 'head'].map((name) => adapter(name));
const atStep = (global_step: number) => files({ 'trainer_state.json': { global_step } });

describe.each([
  ['in the terminal', inTerminal],
  ['in the page', inPage],
])('%s', (_, read) => {
  test.each([
    ['checkpoint-9', 'checkpoint-10', 'final'],
    ['step_9', 'step_10', 'final_model'],
    ['epoch_9', 'epoch_10', 'checkpoint-final'],
    ['global_step_9', 'global_step_10', 'final_checkpoint'],
    ['global_step9', 'step-10', 'final-model'],
    ['checkpoint-epoch-9', 'checkpoint-epoch-10', 'final'],
    ['epoch_1_step_9', 'epoch_2_step_10', 'final'],
  ])('%s, %s, %s and the top are stages in that order', async (first, second, last) => {
    const folder = runFolder({ [first]: model(1), [second]: model(2), [last]: model(3), '': model(4) });
    expect(await read(folder)).toMatchObject({ names: [first, second, last, 'run'], notices: [] });
  });

  test('a sole run is found in the folder above it', async () => {
    const folder = runFolder({ 'v0/step_1': model(1), 'v0/final': model(2) });
    expect((await read(folder)).names).toEqual(['step_1', 'final']);
  });

  test('a copy is no second stage, and a final model that is an earlier checkpoint is called so', async () => {
    const layout = {
      'checkpoint-1': lora,
      'checkpoint-2': dora,
      'checkpoint-3': dora,
      best: lora,
      final: lora,
      '': lora,
    };
    expect(await read(runFolder(layout))).toMatchObject({
      names: ['base', 'checkpoint-1', 'checkpoint-2'],
      notices: ['The final model of run is a copy of checkpoint-1, not of the last stage.'],
    });
  });

  test('other models are named, and logs and a reference adapter are not', async () => {
    const folder = runFolder({
      'checkpoint-1': lora,
      'checkpoint-1/ref': head,
      'checkpoint-1/global_step1': files({ 'optim_states.pt': 'x' }),
      ref: head,
      best: dora,
      merged: model(1),
      'old/try/checkpoint-7': model(2),
      'wandb/run-1/files': files({ 'config.json': {}, 'wandb-summary.json': { loss: 1 } }),
      'runs/Dec29': files({ 'events.out.tfevents': 'x', 'config.json': {} }),
      '': files({ 'config.json': {}, 'tokenizer.json': {}, 'trainer_log.jsonl': '{"loss": 1}' }),
    });
    expect(await read(folder)).toMatchObject({
      names: ['base', 'checkpoint-1'],
      notices: [
        expect.stringContaining('run also holds best, merged and old/try/checkpoint-7, which were not scored.'),
      ],
    });
  });

  test("mlx-lm's numbered snapshots are named", async () => {
    const folder = runFolder({ '': [adapter('mlx-lora'), files({ '0000100_adapters.safetensors': 'x' })] });
    expect(await read(folder)).toMatchObject({
      names: ['base', 'run'],
      notices: [expect.stringContaining('also holds 0000100_adapters.safetensors, which was')],
    });
  });

  test('a whole model beside the final adapter is named, and the adapter goes on its base', async () => {
    const { study, notices } = await read(runFolder({ 'checkpoint-1': lora, '': [model(1), dora] }));
    expect(study.stages[2]).toMatchObject({ model: BASE, adapters: [expect.stringMatching(/run$/)] });
    expect(notices).toEqual([expect.stringContaining('also holds model.safetensors')]);
  });

  test('steps and epochs are ordered by the trainer state or by copies, and else not at all', async () => {
    const steps = { step_10: model(1), step_30: model(3) };
    const ordered = await read(runFolder({ ...steps, epoch_1: [model(2), atStep(20)] }));
    expect(ordered.names).toEqual(['step_10', 'epoch_1', 'step_30']);
    expect((await read(runFolder({ ...steps, epoch_1: model(3) }))).names).toEqual(['step_10', 'step_30']);
    await expect(read(runFolder({ ...steps, epoch_1: model(2) }))).rejects.toThrow(
      'nothing says whether step_10 or epoch_1 was saved first',
    );
  });

  test('damaged snapshots stay stages, after the base that the others name', async () => {
    const folder = runFolder({
      'checkpoint-1': [lora, cut('adapter_config.json')],
      'checkpoint-2': [lora, cut('adapter_model.safetensors')],
      'checkpoint-3': [lora, cut('adapter_model.safetensors')],
      'checkpoint-4': dora,
      'checkpoint-5': files({ 'rng_state.pth': 'x' }),
    });
    expect((await read(folder)).names).toEqual(['base', ...[1, 2, 3, 4, 5].map((step) => `checkpoint-${step}`)]);
  });

  test('the base of a full fine-tune comes from the model card, or from a folder named so', async () => {
    const card = files({ 'README.md': '---\nlibrary_name: transformers\nbase_model: owner/base\n---\n# Card' });
    const { study } = await read(runFolder({ 'checkpoint-1': model(1), '': card }));
    expect(study.stages[0]).toMatchObject({ name: 'base', model: 'owner/base' });
    expect((await read(runFolder({ 'checkpoint-1': model(1), base: model(2) }))).names).toEqual([
      'base',
      'checkpoint-1',
    ]);
  });
});

test('an empty snapshot folder is a stage', async () => {
  expect((await inTerminal(runFolder({ step_1: model(1), step_2: [] }))).names).toEqual(['step_1', 'step_2']);
});

test("sibling models that are no trainer's folder are all stages of a drop, and named in the terminal", async () => {
  const folder = runFolder({ dpo: model(1), final: model(2), sft: model(3), wandb: files({ 'config.json': {} }) });
  expect(await inPage(folder)).toMatchObject({ names: ['dpo', 'final', 'sft'], notices: [] });
  await expect(inTerminal(folder)).rejects.toThrow(
    'it holds dpo, final and sft, and their names do not say in which order',
  );
});

test('folders that are dropped side by side are all stages', async () => {
  const layout = { a: model(1), 'checkpoint-9': model(2), 'checkpoint-10': model(3), merged: model(4) };
  const folder = runFolder(layout);
  expect((await inPage(...Object.keys(layout).map((name) => join(folder, name)))).names).toEqual(Object.keys(layout));
});

test('a second drop adds only the new snapshot, and a notice goes once it is untrue', async () => {
  const folder = runFolder({ 'checkpoint-1': model(1), best: model(2), merged: model(3), '': model(1) });
  const { workspace } = await inPage(folder);
  model(4)(join(folder, 'checkpoint-2'));
  model(4)(folder);
  await takeDrop(workspace, dropOf(folder));
  await takeDrop(workspace, dropOf(join(folder, 'best')));
  expect(namesOf(workspace.state.draft)).toEqual(['checkpoint-1', 'checkpoint-2', 'best']);
  expect(await workspace.folderNotices()).toEqual([expect.stringContaining('also holds merged, which was')]);
  workspace.state.draft = removeStage(removeStage(workspace.state.draft, 0), 0);
  expect(await workspace.folderNotices()).toEqual([]);
});

test("--base goes before a full fine-tune, and replaces an adapter's own", async () => {
  const full = runFolder({ 'checkpoint-1': model(1) });
  expect(startsInMidTraining((await inTerminal(full)).study)).toBe(true);
  const { study } = await inTerminal(full, 'owner/base');
  expect(study.stages).toMatchObject([
    { name: 'base', model: 'owner/base', learned: ['everyday'] },
    { name: 'checkpoint-1', learned: [] },
  ]);
  const adapters = runFolder({ step_1: lora, step_2: adapter('dora', { base_model_name_or_path: null }) });
  const models = (await inTerminal(adapters, 'owner/base')).study.stages.map(({ model }) => model);
  expect(models).toEqual(Array(3).fill('owner/base'));
  await expect(inTerminal(join(FIXTURES, 'adapters/study.json'), 'owner/base')).rejects.toThrow('--base is for');
});

test.each([
  ['./run/epoch_0', true],
  ['run\\global_step_5\\', true],
  ['./run/checkpoint-0', false],
  ['./sft/final', false],
])('is %s in mid-training? %s', (model, wanted) => {
  expect(startsInMidTraining({ stages: [{ model }] })).toBe(wanted);
});
