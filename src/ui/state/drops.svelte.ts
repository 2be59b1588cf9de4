/** What the user drops, chooses or pastes goes to the worker from here. */
import type { Remedy } from '../../common/errors';
import type { DroppedFile } from '../../data/drop';
import { baseName, folderOf, joinPath, pathParts } from '../../data/references';
import { changeTask, replaceBase, unusedFileName, unusedName } from '../../study/edit';
import { dataReferences, folderReferences } from '../../study/study';
import type { DropTarget } from '../../worker/drops/route';
import { exampleFiles } from '../files';
import { draft } from './draft.svelte';
import { edit } from './editing';
import { attempt, messages } from './messages.svelte';
import { ready } from './navigation';
import { page } from './page.svelte';
import { run } from './run.svelte';
import { api } from './worker.svelte';

export type DataField = 'data' | 'shotData' | 'questions';

/** The form is disabled while a drop is being read, and items look for their images again once one has ended. */
export const drops = $state({ underWay: 0, ended: 0 });

/** Without a target, the files are meant for whatever is showing. */
export async function drop(files: DroppedFile[], chosen?: DropTarget): Promise<void> {
  await ready;
  const target = chosen ?? targetOfPage();
  // A task whose source is gone has asked for a file. A JSON file may be a study, so only the task's button takes one.
  const { task, isForShots } = run.preview?.remedy ?? {};
  const asking = draft.study.tasks.findIndex(({ name }) => name === task);
  const isAnswer = target === 'draft' && asking >= 0 && files.length === 1 && !/\.json$/i.test(files[0]!.path);
  // Once a repair has all its files, one more can only be its training file.
  const isTraining = !chosen && files.length === 1 && page.repair?.check?.needs.length === 0;
  if (run.isBusy) messages.texts = ['A run is in progress. Stop it, or drop the files when it has ended.'];
  else if (isTraining) await page.repair!.chooseTraining(files);
  else if (isAnswer) await chooseData(asking, isForShots ? 'shotData' : 'data', files);
  else if (files.length === 0) messages.texts = ['That holds no files.'];
  else await run.checkAfter(() => send(files, target));
}

export const openExample = (): Promise<void> => run.checkAfter(async () => send(await exampleFiles(), 'draft'));

export async function pasteMatrix(text: string): Promise<void> {
  await ready;
  await attempt(async () => page.goTo(await api.results.paste(text)));
}

export async function chooseData(task: number, field: DataField, files: DroppedFile[]): Promise<void> {
  const reference = unusedFileName(`./${baseName(files[0]!.path)}`, dataReferences(draft.study));
  await edit(changeTask(draft.study, task, { [field]: reference }));
  await drop(files, { need: { reference, kind: 'file' } });
}

/** The folder gets a reference of its own, so that the study and its result say what really ran. */
export async function chooseBase({ model = '', adapter }: Remedy, files: DroppedFile[]): Promise<void> {
  const reference = unusedName(`./${pathParts(files[0]!.path)[0]}`, folderReferences(draft.study));
  await edit(replaceBase(draft.study, model, reference, adapter));
  await drop(files, { need: { reference, kind: 'folder' } });
}

/** The task then names that folder, so that the study says which images it was scored on. */
export async function chooseImages(taskName: string, files: DroppedFile[]): Promise<void> {
  const position = draft.study.tasks.findIndex(({ name }) => name === taskName);
  const taken = draft.study.tasks.flatMap(({ name, data = '', images }) =>
    name === taskName ? [] : (images ?? [joinPath(folderOf(data), '.'), joinPath(folderOf(data), 'images')]),
  );
  const reference = unusedName(`./${pathParts(files[0]!.path)[0]}`, taken);
  await edit(changeTask(draft.study, position, { images: reference }));
  await drop(files, { need: { reference, kind: 'images' } });
}

/** A run that waits for its files shows its result, but has made its study the draft. */
function targetOfPage(): DropTarget {
  if (page.content.kind === 'home') return 'nothing';
  if (!page.view || run.phase === 'waiting') return 'draft';
  return page.lesson ? 'nothing' : { result: page.view.id };
}

async function send(files: DroppedFile[], target: DropTarget): Promise<void> {
  drops.underWay++;
  const dropping = api.drafts.drop(files, target);
  await draft.follow(dropping.then((outcome) => outcome.draft)).finally(() => drops.underWay--);
  const { notices, result, keepsPage, shouldRun, isOtherStudy } = await dropping;
  messages.texts = notices;
  drops.ended++;
  if (keepsPage || ((run.phase === 'waiting' || page.repair) && !isOtherStudy && !result)) return;
  [run.request, run.phase] = [shouldRun ? 'run' : undefined, 'idle'];
  page.goTo(result);
}
