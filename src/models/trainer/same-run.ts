/** Tells whether two adapters are checkpoints of one training run, and so must not be stacked. */
import { readText, type Folder } from '../../data/files';
import { baseName, folderOf, hubReference, joinPath } from '../../data/references';
import { adapterIn } from '../adapters/adapter';
import { isSnapshotName } from '../../study/snapshots';

export interface Snapshot {
  reference: string;
  folder: Folder;
}

export const TRAINER_STATE = 'trainer_state.json';

/** Reads what transformers' Trainer saves beside a checkpoint. An unreadable file counts as an empty one. */
export async function trainerState(folder: Folder): Promise<{ step?: number; history: unknown[]; isLast?: boolean }> {
  try {
    const file = await folder.file(TRAINER_STATE);
    // Python writes NaN and Infinity, which are not valid JSON.
    const text = file ? (await readText(file)).replace(/\bNaN\b|-?\bInfinity\b/g, 'null') : '{}';
    const { global_step: step, max_steps: steps, log_history: history } = JSON.parse(text) as Record<string, unknown>;
    const isLast = Number(step) >= Number(steps) || /"should_training_stop":\s*true/.test(text);
    return {
      step: typeof step === 'number' ? step : undefined,
      history: Array.isArray(history) ? history : [],
      isLast,
    };
  } catch {
    return { history: [] };
  }
}

/** The trainer's folder, or the repository on the Hub. */
function placeOf({ reference, folder }: Snapshot): string {
  const repository = folder.revision && hubReference(reference)?.repository;
  if (repository) return repository.toLowerCase();
  const path = joinPath('.', reference).replace(/\/+$/, '');
  return isSnapshotName(baseName(path)) ? folderOf(path).replace(/\/$/, '') : path;
}

export async function isSameRun(a: Snapshot, b: Snapshot): Promise<boolean> {
  if (a.reference === b.reference) return false;
  if (placeOf(a) === placeOf(b)) {
    // If the bases differ, one adapter was trained on the result of the other.
    const [first, second] = await Promise.all([a, b].map(({ folder }) => adapterIn(folder).catch(() => undefined)));
    if (!first?.base || !second?.base || first.base === second.base) return true;
  }
  const [{ history: first }, { history: second }] = await Promise.all([trainerState(a.folder), trainerState(b.folder)]);
  const shared = Math.min(first.length, second.length);
  return shared > 0 && JSON.stringify(first.slice(0, shared)) === JSON.stringify(second.slice(0, shared));
}
