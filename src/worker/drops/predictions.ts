/** Dropped predictions join a draft that already has predictions, or else make a study of their own. */
import { directoryOf, isNamedBy, matchByPath, referenceFor, sourceOf } from '../../data/drop';
import { isUrl } from '../../data/references';
import { isInputError } from '../../common/errors';
import { studyOfOutputs, type LooseFile } from '../../tasks/outputs/folder';
import { isAllOutputs, joinOutputs } from '../../tasks/outputs/joining';
import { dataReferences } from '../../study/study';
import type { Drop } from './drop';

/** Returns whether the drop held new predictions. */
export async function takePredictions(drop: Drop): Promise<boolean> {
  const { workspace, files } = drop;
  const { draft } = workspace.state;
  const known = dataReferences(draft).filter((reference) => !isUrl(reference));
  // A corrected file comes back under its old name.
  const tables = matchByPath(known, files);
  const others = files.filter((entry) => ![...tables.values()].includes(entry));
  if (others.length === 0) return false;
  for (const entry of others) tables.set(referenceFor(entry.path), entry);
  const dropped = Array.from(tables, ([reference, entry]) => ({ reference, file: sourceOf(entry) }));
  const earlier: LooseFile[] = [];
  for (const reference of known) {
    const file = await workspace.file(reference).catch(() => undefined);
    if (file) earlier.push({ reference, file });
  }
  // Annotations may have been dropped before their predictions, and are then among these.
  const kept = earlier.filter(({ reference }) => !tables.has(reference));

  async function bind(all: readonly LooseFile[]): Promise<true> {
    const references = dataReferences(workspace.state.draft);
    for (const { reference, file } of all)
      if (references.includes(reference)) await workspace.bindData(reference, file);
    workspace.state.isImport = isAllOutputs(workspace.state.draft);
    drop.tables = new Map([...tables].filter(([reference]) => references.includes(reference)));
    return true;
  }

  async function startStudy(spare: LooseFile[]): Promise<boolean> {
    const made = await studyOfOutputs(dropped, spare);
    if (!made) return false;
    workspace.startOver(made.study);
    return bind([...spare, ...dropped]);
  }

  const isNamed = files.some(({ path }) => isNamedBy(known, path));
  if (!draft.stages.some(({ outputs }) => outputs)) return !isNamed && startStudy(kept);
  // A whole folder of other predictions is another experiment.
  if (!isNamed && files.length > 1 && files.every(({ path }) => directoryOf(path) !== '')) return startStudy(kept);
  // While the study lacks a file, the drop may be that file under another name.
  if (earlier.length < known.length) return false;
  try {
    const joined = await joinOutputs(draft, earlier, [...kept, ...dropped]);
    if (!joined) return false;
    workspace.state.draft = joined;
    return await bind(dropped);
  } catch (error) {
    // Files that do not fit this study may make one by themselves.
    if (isInputError(error) && !isNamed && (await startStudy([]).catch(() => false))) return true;
    throw error;
  }
}
