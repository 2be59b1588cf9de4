/** Files that the user gives for one place in the study. */
import type { DroppedFile } from '../../data/drop';
import { baseName, folderOf, joinPath, pathParts } from '../../data/references';
import type { Remedy } from '../../common/errors';
import { changeTask, replaceBase, unusedFileName, unusedName } from '../../study/edit';
import { dataReferences, folderReferences } from '../../study/study';
import type { Workbench } from '../workbench.svelte';

export async function chooseData(
  bench: Workbench,
  task: number,
  field: 'data' | 'shotData' | 'questions',
  [file]: DroppedFile[],
): Promise<void> {
  if (!file) return;
  const reference = unusedFileName(`./${baseName(file.path)}`, dataReferences(bench.draft));
  await bench.edit(changeTask(bench.draft, task, { [field]: reference }));
  await bench.drop([file], { reference, kind: 'file' });
}

/** The folder gets a reference of its own, so that the study and its result say what really ran. */
export async function chooseBase(
  bench: Workbench,
  { model = '', adapter }: Remedy,
  files: DroppedFile[],
): Promise<void> {
  if (files.length === 0) return;
  const reference = unusedName(`./${pathParts(files[0]!.path)[0]}`, folderReferences(bench.draft));
  await bench.edit(replaceBase(bench.draft, model, reference, adapter));
  await bench.drop(files, { reference, kind: 'folder' });
}

/** The task then names that folder, so that the study says which images it was scored on. */
export async function chooseImages(bench: Workbench, name: string, files: DroppedFile[]): Promise<void> {
  if (files.length === 0) return;
  const { tasks } = bench.draft;
  const taken = tasks.flatMap(({ name: other, data = '', images }) =>
    other === name ? [] : (images ?? [joinPath(folderOf(data), '.'), joinPath(folderOf(data), 'images')]),
  );
  const reference = unusedName(`./${pathParts(files[0]!.path)[0]}`, taken);
  await bench.edit(
    changeTask(
      bench.draft,
      tasks.findIndex((task) => task.name === name),
      { images: reference },
    ),
  );
  await bench.drop(files, { reference, kind: 'images' });
}
