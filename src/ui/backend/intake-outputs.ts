/** What dropped predictions do: they join a draft that has predictions, or make a study of their own. */
import { directoryOf, isNamedBy, matchByPath, referenceFor, sourceOf, type DroppedFile } from '../../data/drop';
import { isUrl } from '../../data/references';
import { studyOfOutputs, type LooseFile } from '../../run/outputs/folder';
import { isAllOutputs, joinOutputs } from '../../run/outputs/joining';
import { dataReferences } from '../../study/study';
import type { Tables } from './image-places';
import type { Workspace } from './workspace';

const looseFiles = (tables: Tables): LooseFile[] =>
  Array.from(tables, ([reference, entry]) => ({ reference, file: sourceOf(entry) }));

/** The draft's files that the page has without asking another host. */
async function filesAtHand(workspace: Workspace, references: readonly string[]): Promise<LooseFile[]> {
  const files = await Promise.all(references.map((reference) => workspace.file(reference).catch(() => undefined)));
  return references.flatMap((reference, index) => (files[index] ? { reference, file: files[index] } : []));
}

/** Undefined where the drop holds no new predictions. */
export async function takeOutputs(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<Tables | undefined> {
  const { draft } = workspace.state;
  const known = dataReferences(draft).filter((reference) => !isUrl(reference));
  const isNamed = dropped.some(({ path }) => isNamedBy(known, path));
  const hasOutputs = draft.stages.some(({ outputs }) => outputs);
  if (dropped.length === 0 || (isNamed && !hasOutputs)) return undefined;
  const earlier = await filesAtHand(workspace, known);

  // A mended file comes back under its name. A whole folder of other predictions is another experiment.
  const named = matchByPath(known, dropped);
  const isFolder = dropped.length > 1 && dropped.every(({ path }) => directoryOf(path) !== '');
  const isAddition = hasOutputs && (named.size > 0 || !isFolder);
  const others = dropped.filter((entry) => !isAddition || ![...named.values()].includes(entry));
  const tables: Tables = new Map([
    ...(isAddition ? named : []),
    ...others.map((entry) => [referenceFor(entry.path), entry] as const),
  ]);
  // An awaited file may come under another name.
  if (others.length === 0 || (isAddition && earlier.length < known.length)) return undefined;

  // Annotations may have been dropped before their predictions.
  const spare = earlier.filter(({ reference }) => !tables.has(reference));
  const study = isAddition
    ? await joinOutputs(draft, earlier, [...spare, ...looseFiles(tables)])
    : (await studyOfOutputs(looseFiles(tables), spare))?.study;
  if (!study) return undefined;
  if (isAddition) workspace.state.draft = study;
  else workspace.startOver(study);
  for (const { reference, file } of [...(isAddition ? [] : spare), ...looseFiles(tables)])
    if (dataReferences(study).includes(reference)) await workspace.bindData(reference, file);
  workspace.state.isImport = isAllOutputs(study);
  return new Map([...tables].filter(([reference]) => dataReferences(study).includes(reference)));
}
