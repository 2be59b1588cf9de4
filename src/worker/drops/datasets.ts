/** Each data set that save_to_disk wrote becomes one file of the drop, at the path of its folder. */
import { InputError, isInputError } from '../../common/errors';
import { checkpointsIn, isNamedBy, matchByPath, treeOf, type DroppedFile, type DroppedFolder } from '../../data/drop';
import type { FolderTree } from '../../data/files';
import { pathParts } from '../../data/references';
import { isDataset, isDatasetDict, partsOf, splitsOf, whichSplit } from '../../data/tables/saved-dataset';

type Tree = FolderTree<DroppedFolder>;

const isSaved = ({ folder }: Tree): boolean => isDataset(folder) || isDatasetDict(folder);
const savedIn = (tree: Tree): Tree[] => (isSaved(tree) ? [tree] : tree.children.flatMap(savedIn));
const plainPath = ({ path }: DroppedFile): string => pathParts(path).join('/');

/** `references` are the data files that the study names. Beside checkpoints, a damaged data set is only a notice. */
export async function withDatasetsJoined(
  dropped: readonly DroppedFile[],
  references: readonly string[],
  notices: string[],
): Promise<DroppedFile[]> {
  if (!dropped.some(({ path }) => /(dataset_info|dataset_dict)\.json$/.test(path))) return [...dropped];
  const root = treeOf(dropped);
  const blobs = new Map(dropped.map((entry) => [plainPath(entry), entry.file]));
  const prefixOf = (tree: Tree): string => (tree === root ? '' : `${tree.folder.path}/`);
  const pathOf = (tree: Tree): string => (tree === root ? 'dataset' : tree.folder.path);

  async function joined(tree: Tree, path = pathOf(tree)): Promise<DroppedFile> {
    const parts = await partsOf(tree.folder);
    const file = new Blob(parts.map(({ name, length }) => blobs.get(prefixOf(tree) + name)!.slice(0, length)));
    return { path, file, isDataset: true };
  }

  async function filesOf(tree: Tree): Promise<DroppedFile[]> {
    if (!isDatasetDict(tree.folder)) return [await joined(tree)];
    const [path, names] = [pathOf(tree), await splitsOf(tree.folder)];
    const splits = names.map((name) => {
      const split = tree.children.find((child) => child.name === name);
      if (split) return split;
      throw new InputError(`${path}: the split ${name} is missing. Drop the whole folder.`);
    });
    const isSplitNamed = splits.some((split) => isNamedBy(references, pathOf(split)));
    if (!isSplitNamed && splits.length === 1) return [await joined(splits[0]!, path)];
    if (!isSplitNamed && matchByPath(references, [{ path }]).size > 0) throw whichSplit(path, names);
    return Promise.all(splits.map((split) => joined(split)));
  }

  const saved = savedIn(root);
  const files = dropped.filter((entry) => !saved.some((tree) => plainPath(entry).startsWith(prefixOf(tree))));
  const hasCheckpoints = checkpointsIn(files).length > 0;
  for (const tree of saved) {
    try {
      files.push(...(await filesOf(tree)));
    } catch (error) {
      if (!hasCheckpoints || !isInputError(error)) throw error;
      notices.push(error.message);
    }
  }
  return files;
}
