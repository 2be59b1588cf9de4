/** What dropped predictions do: they join a draft that has predictions, or make a study of their own. */
import { directoryOf, isNamedBy, matchByPath, referenceFor, sourceOf, type DroppedFile } from '../../data/drop';
import { isUrl } from '../../data/references';
import { isInputError } from '../../common/errors';
import { studyOfOutputs, type LooseFile } from '../../tasks/outputs/folder';
import { isAllOutputs, joinOutputs } from '../../tasks/outputs/joining';
import { dataReferences } from '../../study/study';
import type { Tables } from './image-places';
import type { Workspace } from '../workspace';

const looseFiles = (tables: Tables): LooseFile[] =>
  Array.from(tables, ([reference, entry]) => ({ reference, file: sourceOf(entry) }));

/** The draft's files that the page has without asking another host. */
async function filesAtHand(workspace: Workspace, references: readonly string[]): Promise<LooseFile[]> {
  const files = await Promise.all(references.map((reference) => workspace.file(reference).catch(() => undefined)));
  return references.flatMap((reference, index) => (files[index] ? { reference, file: files[index] } : []));
}

async function bindAll(workspace: Workspace, files: readonly LooseFile[], tables: Tables): Promise<Tables> {
  const { state } = workspace;
  const references = dataReferences(state.draft);
  for (const { reference, file } of files)
    if (references.includes(reference)) await workspace.bindData(reference, file);
  state.isImport = isAllOutputs(state.draft);
  return new Map([...tables].filter(([reference]) => references.includes(reference)));
}

async function join(workspace: Workspace, tables: Tables, earlier: readonly LooseFile[]): Promise<Tables | undefined> {
  const all = [...earlier.filter(({ reference }) => !tables.has(reference)), ...looseFiles(tables)];
  const study = await joinOutputs(workspace.state.draft, earlier, all);
  if (!study) return undefined;
  workspace.state.draft = study;
  return bindAll(workspace, looseFiles(tables), tables);
}

/** Annotations may have been dropped before their predictions, and are then among `earlier`. */
async function begin(workspace: Workspace, tables: Tables, earlier: readonly LooseFile[]): Promise<Tables | undefined> {
  const spare = earlier.filter(({ reference }) => !tables.has(reference));
  const made = await studyOfOutputs(looseFiles(tables), spare);
  if (!made) return undefined;
  workspace.startOver(made.study);
  return bindAll(workspace, [...spare, ...looseFiles(tables)], tables);
}

/** Undefined where the drop holds no new predictions. */
export async function takeOutputs(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<Tables | undefined> {
  const { draft } = workspace.state;
  const known = dataReferences(draft).filter((reference) => !isUrl(reference));
  // A mended file comes back under its name.
  const named = matchByPath(known, dropped);
  const others = dropped.filter((entry) => ![...named.values()].includes(entry));
  if (others.length === 0) return undefined;
  const tables: Tables = new Map([...named, ...others.map((entry) => [referenceFor(entry.path), entry] as const)]);
  const earlier = await filesAtHand(workspace, known);
  const isNamed = dropped.some(({ path }) => isNamedBy(known, path));
  if (!draft.stages.some(({ outputs }) => outputs)) return isNamed ? undefined : begin(workspace, tables, earlier);

  // A whole folder of other predictions is another experiment.
  if (!isNamed && dropped.length > 1 && dropped.every(({ path }) => directoryOf(path) !== ''))
    return begin(workspace, tables, earlier);
  // An awaited file may come under another name.
  if (earlier.length < known.length) return undefined;
  return join(workspace, tables, earlier).catch(async (error: unknown) => {
    // So are files that do not fit the study, and make one by themselves.
    const own = isInputError(error) && !isNamed ? await begin(workspace, tables, []).catch(() => undefined) : undefined;
    return own ?? Promise.reject(error);
  });
}
