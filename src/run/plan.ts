/** Finds every fault that can be found without long work, and then what is still to be done. */
import type { Folder, SourceFile, Sources } from '../data/files';
import { identify, openCheckpoint, type Checkpoint, type Identity } from '../engine/checkpoint/checkpoint';
import { InputError, located } from '../errors';
import { sum } from '../numbers';
import { modelKey, type ResponseStore, type StoredResponse } from '../store/responses';
import { DEFAULT_WINDOW, isPerplexity, type Stage, type Study } from '../study/study';
import { prepareTask, type PreparedTask } from './tasks';

export interface OpenStage {
  folder: Folder;
  checkpoint: Checkpoint;
}

export interface StoredWork {
  identity: Identity;
  modelKey: string;
  /** By request key. */
  responses: Map<string, StoredResponse>;
}

export interface PlannedStage extends OpenStage {
  /** Unknown while the weights lie at a URL, which lists no hash. */
  stored?: StoredWork;
  itemsLeft: number;
  downloads: { file: SourceFile; bytes: number }[];
}

export interface Plan {
  study: Study;
  tasks: PreparedTask[];
  stages: PlannedStage[];
}

/** Checkpoints by their reference. A caller that plans again and again keeps one, and spares the Hub. */
export type OpenStages = Map<string, Promise<OpenStage>>;

/** Unlike `Promise.all`, it throws the first fault in the study's order, not the quickest. */
async function inOrder<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

async function openStage(stage: Stage, study: Study, sources: Sources, known: OpenStages): Promise<OpenStage> {
  const open = async (): Promise<OpenStage> => {
    const folder = await sources.folder(stage.model);
    return { folder, checkpoint: await openCheckpoint(folder) };
  };
  if (!known.has(stage.model)) known.set(stage.model, open());
  const opened = await known.get(stage.model)!.catch((error: unknown) => {
    known.delete(stage.model);
    throw error;
  });
  const { contextLength } = opened.checkpoint;
  const tooWide = study.tasks.find((task) => isPerplexity(task) && (task.window ?? DEFAULT_WINDOW) > contextLength);
  if (tooWide) {
    throw new InputError(
      `its context holds ${contextLength} tokens, and task "${tooWide.name}" has a window of ` +
        `${tooWide.window ?? DEFAULT_WINDOW}. Set that task's "window" to ${contextLength} or less.`,
    );
  }
  return opened;
}

/** Reads the data, and each checkpoint's config and headers. */
export async function inspectStudy(
  study: Study,
  sources: Sources,
  known: OpenStages = new Map(),
): Promise<{ tasks: PreparedTask[]; stages: OpenStage[] }> {
  const tasks = await inOrder(study.tasks.map((task) => prepareTask(task, study, sources)));
  const stages = study.stages.map((stage) =>
    located(`Stage "${stage.name}"`, () => openStage(stage, study, sources, known)),
  );
  return { tasks, stages: await inOrder(stages) };
}

export async function findStoredWork(
  checkpoint: Checkpoint,
  { study, tasks }: Pick<Plan, 'study' | 'tasks'>,
  store: ResponseStore,
): Promise<StoredWork> {
  const identity = await identify(checkpoint);
  const key = await modelKey(identity.fingerprint, study.precision);
  const keys = tasks.flatMap((task) => [...task.requests.keys()]);
  const found = await store.get(key, keys);
  const responses = new Map(found.flatMap((response, index) => (response ? [[keys[index]!, response] as const] : [])));
  return { identity, modelKey: key, responses };
}

async function missingFiles({ files }: Checkpoint): Promise<PlannedStage['downloads']> {
  const all = files.map(async ({ file }) => ({ file, bytes: (await file.remote?.missingBytes()) ?? 0 }));
  return (await Promise.all(all)).filter(({ bytes }) => bytes > 0);
}

export async function planRun(
  study: Study,
  { sources, responses }: { sources: Sources; responses: ResponseStore },
  known?: OpenStages,
): Promise<Plan> {
  const { tasks, stages: opened } = await inspectStudy(study, sources, known);
  const stages: PlannedStage[] = [];
  for (const { folder, checkpoint } of opened) {
    // The Hub lists the hashes of all but small files. A plain web server lists none.
    const mustDownloadFirst = folder.revision === undefined && (await missingFiles(checkpoint)).length > 0;
    const stored = mustDownloadFirst ? undefined : await findStoredWork(checkpoint, { study, tasks }, responses);
    const isLeft = (keys: string[]): boolean => keys.some((key) => !stored?.responses.has(key));

    // A checkpoint that is given twice is fetched and run once.
    const isRepeat = stages.some(
      (earlier) => earlier.checkpoint === checkpoint || (stored && earlier.stored?.modelKey === stored.modelKey),
    );
    const itemsLeft = isRepeat ? 0 : sum(tasks.map((task) => task.keys.filter(isLeft).length));
    stages.push({
      folder,
      checkpoint,
      stored,
      itemsLeft,
      downloads: itemsLeft > 0 ? await missingFiles(checkpoint) : [],
    });
  }
  return { study, tasks, stages };
}

/** What a user is told before the run. */
export interface PlanSummary {
  items: number;
  itemsLeft: number;
  downloads: { model: string; bytes: number }[];
  tasks: { rows: number; items: number; shots: number }[];
}

export function summarisePlan({ tasks, stages }: Plan): PlanSummary {
  return {
    items: stages.length * sum(tasks.map(({ items }) => items.length)),
    itemsLeft: sum(stages.map(({ itemsLeft }) => itemsLeft)),
    downloads: stages
      .filter(({ downloads }) => downloads.length > 0)
      .map(({ folder, downloads }) => ({ model: folder.label, bytes: sum(downloads.map(({ bytes }) => bytes)) })),
    tasks: tasks.map(({ provenance, items }) => ({
      rows: provenance.data.rows,
      items: items.length,
      shots: provenance.shots,
    })),
  };
}
