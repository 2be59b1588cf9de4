/** Which folders of a trainer's output are stages, and in what order. The terminal and the page both use this. */
import { isCheckpoint, isNamedBy } from '../../data/drop';
import type { Folder, FolderTree } from '../../data/files';
import { ADAPTER_CONFIG, ADAPTER_WEIGHTS } from '../files';
import { InputError } from '../../common/errors';
import { isFinalName, isSnapshotName, snapshotNumber } from '../../study/snapshots';
import { folderReferences, type Study } from '../../study/study';
import { list } from '../../common/words';
import { trainerState } from './same-run';
import { isCopy } from './same-weights';

/** What the user must be told about a trainer's folder. The page stores it with the draft. */
export interface FolderNote {
  /** The folder's path. */
  run: string;
  /** Paths in it that hold a model which is neither a stage nor a copy of one. */
  passedOver: string[];
  /** The stage that the final model is a copy of, where that is not the last one. */
  final?: string;
}

export interface Reading<F extends Folder> {
  /** In the order of training. */
  stages: F[];
  note: FolderNote;
}

const WEIGHTS = /\.(safetensors|onnx)$|^(pytorch|adapter)_model.*\.bin$/;
/** mlx-lm's numbered snapshots are not made into stages. */
const SPARE_WEIGHTS = /^\d+_adapters\.safetensors$/;
const WHOLE_MODEL = /^model\.safetensors(\.index\.json)?$/;
const BASE_NAME = /^(base|pretrained|initial)([-_]model)?$/i;
const BASE_FILE = /^(base|pretrained|initial)[-_.]/i;
const BY_PRODUCT = /best|merged|last|latest/i;

/** Experiment trackers keep configs, and links to models, among their logs. */
export const isLogFolder = (name: string): boolean => /^(wandb|mlruns|node_modules|\..+)$/.test(name);

const isGgufFile = ({ folder }: FolderTree): boolean => folder.isOneFile === true;
const hasWeights = (tree: FolderTree): boolean =>
  isGgufFile(tree) || tree.folder.names.some((name) => WEIGHTS.test(name));
const looksLikeModel = (tree: FolderTree): boolean => hasWeights(tree) || isCheckpoint(tree.folder);

/** DPO saves its frozen reference adapter inside each checkpoint, and `onnx` is a part of the model above it. */
function childrenOf<F extends Folder>(tree: FolderTree<F>): FolderTree<F>[] {
  const isPart = ({ name, folder }: FolderTree): boolean =>
    name === 'onnx'
      ? tree.folder.names.includes('config.json')
      : /^ref(erence)?$/.test(name) && folder.names.includes(ADAPTER_CONFIG) && isAdapterPlace(tree);
  return tree.children.filter((child) => !isLogFolder(child.name) && !isPart(child));
}

const isAdapterPlace = ({ name, folder, children }: FolderTree): boolean =>
  folder.names.includes(ADAPTER_CONFIG) || [name, ...children.map(({ name }) => name)].some(isSnapshotName);

function below<F extends Folder>(tree: FolderTree<F>): FolderTree<F>[] {
  return childrenOf(tree).flatMap((child) => [child, ...below(child)]);
}

/** The folders inside that hold weights, at any depth. */
const modelsBelow = <F extends Folder>(tree: FolderTree<F>): FolderTree<F>[] => below(tree).filter(hasWeights);

/** A snapshot with no weights is half written, unless its model lies deeper. */
function snapshotsIn<F extends Folder>(tree: FolderTree<F>): FolderTree<F>[] {
  const snapshots = childrenOf(tree).filter(
    (child) => isSnapshotName(child.name) && (hasWeights(child) || modelsBelow(child).length === 0),
  );
  // Predictions and logs are kept in folders of such names too.
  return [tree, ...snapshots].some(looksLikeModel) ? snapshots : [];
}

/** Some trainers put a config at the top before they start, so a config counts only if no model lies below. */
const isModel = (tree: FolderTree): boolean =>
  hasWeights(tree) || (looksLikeModel(tree) && snapshotsIn(tree).length + modelsBelow(tree).length === 0);

/** A `final` among models of other names, such as `sft` and `dpo`, is just one of them. */
export function isTrainerFolder(tree: FolderTree): boolean {
  const snapshots = snapshotsIn(tree);
  if (isModel(tree) || snapshots.some(({ name }) => snapshotNumber(name))) return true;
  const others = childrenOf(tree).filter(
    (child) => hasWeights(child) && !isGgufFile(child) && !snapshots.includes(child),
  );
  return snapshots.length > 0 && others.every(({ name }) => BY_PRODUCT.test(name) || BASE_NAME.test(name));
}

async function originalOf<T extends FolderTree>({ folder }: FolderTree, among: readonly T[]): Promise<T | undefined> {
  for (const other of among) if (await isCopy(other.folder, folder)) return other;
  return undefined;
}

async function withoutCopies<T extends FolderTree>(trees: readonly T[]): Promise<T[]> {
  const kept: T[] = [];
  for (const tree of trees) if (!(await originalOf(tree, kept))) kept.push(tree);
  return kept;
}

async function inTrainingOrder<T extends FolderTree>(run: string, numbered: readonly T[]): Promise<T[]> {
  const savedAt = ({ name }: T): { unit: string; number: number } => snapshotNumber(name)!;
  const [byStep, byEpoch] = ['step', 'epoch'].map((unit) =>
    numbered.filter((tree) => savedAt(tree).unit === unit).sort((a, b) => savedAt(a).number - savedAt(b).number),
  ) as [T[], T[]];
  // Where every step is a copy of an epoch, the epochs give the order.
  const kept = await withoutCopies([...byStep, ...byEpoch]);
  const epochsFirst = byStep.length > 0 && byEpoch.length > 0 && (await withoutCopies([...byEpoch, ...byStep]));
  const trees = epochsFirst && !epochsFirst.some((tree) => byStep.includes(tree)) ? epochsFirst : kept;
  const isMixed = new Set(trees.map((tree) => savedAt(tree).unit)).size > 1;

  const placed = new Map<number, T>();
  for (const tree of trees) {
    const place = isMixed && byEpoch.includes(tree) ? (await trainerState(tree.folder)).step : savedAt(tree).number;
    const rival = place === undefined ? trees[0] : placed.get(place);
    if (rival) {
      throw new InputError(
        `${run}: nothing says whether ${rival.name} or ${tree.name} was saved first. List the checkpoints in a study ` +
          'in the order of training, or drop them on the page one at a time.',
      );
    }
    placed.set(place!, tree);
  }
  return [...placed].sort(([a], [b]) => a - b).map(([, tree]) => tree);
}

function spareFiles({ folder: { names } }: FolderTree): string[] {
  const isAdapter = names.some((name) => ADAPTER_WEIGHTS.test(name));
  return names.filter((name) => SPARE_WEIGHTS.test(name) || (isAdapter && WHOLE_MODEL.test(name))).sort();
}

/**
 * Puts each GGUF file after the stage that it was most likely made from: the one whose folder it is in, or else the
 * final model. A file that lies with some other model, or is named as the base, is no stage.
 */
async function withExports<T extends FolderTree>(top: T, stages: readonly T[], final: T | undefined): Promise<T[]> {
  const exports = new Map(stages.map((stage) => [stage, new Array<T>()]));
  async function place(tree: T, above: T | undefined): Promise<void> {
    const isOther = tree !== top && (hasWeights(tree) || isSnapshotName(tree.name));
    const unmatched = isOther && !/merged/i.test(tree.name) ? undefined : above;
    const source = stages.includes(tree) ? tree : ((await originalOf(tree, stages)) ?? unmatched);
    for (const child of childrenOf(tree) as T[]) {
      if (!isGgufFile(child)) await place(child, source);
      else if (source && !BASE_FILE.test(child.name)) exports.get(source)!.push(child);
    }
  }
  await place(top, final ?? stages.at(-1));
  return stages.flatMap((stage) => [stage, ...exports.get(stage)!]);
}

/** The stages are its base, its numbered snapshots, its final models and itself, each set of weights once, and their exports. */
async function readTrainerFolder<F extends Folder>(top: FolderTree<F>): Promise<Reading<F>> {
  const run = top.folder.label;
  const snapshots = snapshotsIn(top);
  const numbered = snapshots.filter(({ name }) => !isFinalName(name));
  const finals = snapshots.filter(({ name }) => isFinalName(name)).sort((a, b) => a.name.length - b.name.length);
  if (isModel(top)) finals.push(top);
  const stages = [
    ...childrenOf(top).filter((child) => BASE_NAME.test(child.name) && hasWeights(child)),
    ...(await inTrainingOrder(run, numbered)),
  ];
  let final: FolderTree<F> | undefined;
  for (const tree of finals) {
    final = (await originalOf(tree, stages)) ?? tree;
    if (final === tree) stages.push(tree);
  }

  const all = await withExports(top, stages, final);

  const pathOf = ({ folder }: FolderTree): string => (folder === top.folder ? '' : folder.label.replace(`${run}/`, ''));
  const passedOver = [...new Set([...stages, ...finals])].flatMap((tree) =>
    spareFiles(tree).map((name) => `${pathOf(tree)}/${name}`.replace(/^\//, '')),
  );
  for (const tree of modelsBelow(top)) {
    const isTaken = all.includes(tree) || snapshots.includes(tree);
    if (!isTaken && !(await originalOf(tree, stages))) passedOver.push(pathOf(tree));
  }
  const note = { run, passedOver, final: final === stages.at(-1) ? undefined : final?.name };
  return { stages: all.map(({ folder }) => folder), note };
}

/** A GGUF file comes after the folders beside it, since it may have been made from one of them. */
export const ggufLast = (a: FolderTree, b: FolderTree): number => Number(isGgufFile(a)) - Number(isGgufFile(b));

/** Every trainer's folder and lone model in a tree, in the order of their names. */
export async function readFolders<F extends Folder>(tree: FolderTree<F>): Promise<Reading<F>[]> {
  if (isTrainerFolder(tree)) return [await readTrainerFolder(tree)];
  return (await Promise.all(childrenOf(tree).sort(ggufLast).map(readFolders))).flat();
}

/** A note applies while the study has a stage from its folder. Paths that have since become stages are dropped. */
function currentNotes(notes: readonly FolderNote[], study: Study): FolderNote[] {
  const references = folderReferences(study).map((reference) => reference.replaceAll('\\', '/'));
  return notes
    .filter(({ run }) => references.some((reference) => `${reference}/`.includes(`${run.replaceAll('\\', '/')}/`)))
    .map((note) => ({
      ...note,
      passedOver: note.passedOver.filter((path) => !isNamedBy(references, `${note.run}/${path}`)),
    }));
}

/** An unscored model may be the one that ships, so a check against limits fails while there is one. */
export function passedOverIn(notes: readonly FolderNote[], study: Study): string[] {
  return currentNotes(notes, study).flatMap(({ run, passedOver: left }) =>
    left.length > 0
      ? `${run} also holds ${list(left)}, which ${left.length > 1 ? 'were' : 'was'} not scored. ` +
        'To choose the stages yourself, list them in a study.'
      : [],
  );
}

export function noticesOf(notes: readonly FolderNote[], study: Study): string[] {
  const copies = currentNotes(notes, study).flatMap(({ run, final }) =>
    final ? `The final model of ${run} is a copy of ${final}, not of the last stage.` : [],
  );
  return [...passedOverIn(notes, study), ...copies];
}
