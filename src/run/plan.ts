/** What a study still has to do and to download. */
import type { Folder, SourceFile } from '../data/files';
import { sum } from '../common/numbers';
import { imagesIn } from '../requests/requests';
import type { StoredDistance } from '../store/responses';
import type { Study } from '../study/study';
import { controlStudy } from './control';
import { DeviceFit, type Shortfalls } from './device-fit';
import { knownDistance } from './distances';
import { missingFiles } from './downloads';
import type { OpenStages } from './stages/folders';
import { inspectStudy } from './inspect';
import type { Platform } from './platform';
import { identifyStage, isSameModel, sourcesOf } from './stages/identity';
import { withSharedTokens } from './stages/shared-tokens';
import type { OpenStage } from './stages/stages';
import { findStoredWork, requestsAt, type StoredWork } from './stored-work';
import type { PreparedTask } from '../tasks/tasks';

export type { OpenStages };

interface Download {
  folder: Folder;
  file: SourceFile;
  bytes: number;
}

export interface PlannedStage {
  /** Absent where its answers come from files, or where it has a `fault`. */
  model?: OpenStage;
  /** Why its checkpoint could not be opened. */
  fault?: string;
  /** The plan's tasks, with the prompts that this stage gets. */
  tasks: PreparedTask[];
  /** Unknown while the weights lie at a URL, which lists no hash, or while it `isUnhashed`. */
  stored?: StoredWork;
  /** Its hashing was put off, so all its items count as left. */
  isUnhashed?: boolean;
  /** An earlier stage is the same checkpoint, and does the work for both. */
  isRepeat?: boolean;
  distance?: StoredDistance;
  shortfalls?: Shortfalls;
  itemsLeft: number;
  /** What no earlier stage fetches. */
  downloads: Download[];
}

export interface Plan {
  study: Study;
  /** As the first stage gets them. The stages' own differ only in their prompts. */
  tasks: PreparedTask[];
  stages: PlannedStage[];
  /** By task. */
  imageDownloads: { source: string; bytes: number }[];
}

const SLOW_HASH_BYTES = 50e6;
const HASH_PATIENCE_MS = 30;

async function downloadsOf({ recipe }: OpenStage): Promise<Download[]> {
  const bySource = sourcesOf(recipe).map(async ({ folder, files }) =>
    (await missingFiles(files)).map((missing) => ({ ...missing, folder })),
  );
  return (await Promise.all(bySource)).flat();
}

function hasLittleToHash({ recipe }: OpenStage): boolean {
  const unlisted = sourcesOf(recipe).flatMap(({ folder, files }) => (folder.revision === undefined ? files : []));
  return sum(unlisted.map(({ file }) => file.size)) < SLOW_HASH_BYTES;
}

/** Whether a stage's hashes come at once. Where they do not, the hashing goes on, and is not done twice. */
async function isQuickToHash(stage: OpenStage, isOutOfPatience: boolean): Promise<boolean> {
  if (hasLittleToHash(stage)) return true;
  if (isOutOfPatience) return false;
  const late = new Promise<boolean>((resolve) => setTimeout(resolve, HASH_PATIENCE_MS, false));
  return Promise.race([identifyStage(stage.recipe).then(() => true), late]);
}

/** With `isHasty`, large files of stages behind the first that has work are left for the run to hash. */
export async function planRun(
  study: Study,
  platform: Omit<Platform, 'openEngine'>,
  known: OpenStages = new Map(),
  { isHasty = false } = {},
): Promise<Plan> {
  const { sources, responses } = platform;
  const { tasks: tasksByStage, stages: opened, faults } = await inspectStudy(study, sources, known);
  const firstTasks = tasksByStage[0]!;
  const fit = await DeviceFit.of(
    study,
    firstTasks.some(({ images }) => images),
    platform,
    known,
  );
  const nameOf = (position: number): string => study.stages[position]!.name;
  // A stage whose work is all stored needs no device. But a refusal must not wait for gigabytes to be hashed.
  const hopeless = opened.findIndex((stage) => stage && !hasLittleToHash(stage) && fit.isTooLarge(stage));
  if (hopeless >= 0) throw await fit.refusal(nameOf(hopeless), opened[hopeless]!);

  const stages: PlannedStage[] = [];
  for (const [position, stage] of (await withSharedTokens(opened)).entries()) {
    const tasks = tasksByStage[position]!;
    if (!stage) {
      stages.push({ fault: faults[position], tasks, itemsLeft: 0, downloads: [] });
      continue;
    }
    // The Hub lists the hashes of all but small files. A plain web server lists none.
    const missing = await downloadsOf(stage);
    const isKnown = missing.every(({ folder }) => folder.revision !== undefined);
    const mayWait = isHasty && missing.length === 0 && stages.some(({ itemsLeft }) => itemsLeft > 0);
    const isOutOfPatience = stages.some(({ isUnhashed }) => isUnhashed);
    const isUnhashed = mayWait && !(await isQuickToHash(stage, isOutOfPatience));
    const stored = isKnown && !isUnhashed ? await findStoredWork(stage, { study, tasks }, responses) : undefined;
    const isLeft = (keys: string[]): boolean => keys.some((key) => !stored?.responses.has(key));

    // A checkpoint that is given twice is fetched and run once.
    const isRepeat = stages.some(
      (earlier) =>
        earlier.tasks.every((task, index) => task === tasks[index]) &&
        (stored
          ? earlier.stored?.modelKey === stored.modelKey
          : earlier.model && isSameModel(earlier.model.recipe, stage.recipe)),
    );
    const itemsLeft = isRepeat ? 0 : sum(tasks.map((task) => task.keys.filter(isLeft).length));
    const lacksVectors =
      stages.length === 0 && tasks.some(({ probes }) => isLeft([...(probes?.requests.keys() ?? [])]));
    const hasWork = itemsLeft > 0 || lacksVectors;
    if (hasWork && fit.isTooLarge(stage)) throw await fit.refusal(nameOf(position), stage);
    const announced = new Set(stages.flatMap(({ downloads }) => downloads.map(({ file }) => file.label)));
    const downloads = (hasWork ? await downloadsOf(stage) : []).filter(({ file }) => !announced.has(file.label));
    stages.push({
      model: stage,
      tasks,
      stored,
      isUnhashed,
      isRepeat,
      itemsLeft,
      downloads,
      shortfalls: fit.shortfalls(stage),
    });
  }
  const control = controlStudy({ study, stages });
  stages.forEach(({ model, itemsLeft }, position) => {
    if (control && itemsLeft > 0) fit.checkControl(nameOf(position), model!, control.precision);
  });
  const identified = stages.map(({ model, stored }) => model && stored && { ...model, ...stored.identity });
  const [first] = identified;
  for (const [position, stage] of identified.entries()) {
    stages[position]!.distance = first && stage && (await knownDistance(first, stage, responses));
  }
  const imageDownloads = firstTasks.map(async (task, index) => {
    const left = stages.flatMap(({ model, stored, tasks }, stage) =>
      model && task.images ? [...requestsAt(stage, tasks[index]!)].filter(([key]) => !stored?.responses.has(key)) : [],
    );
    return task.images?.missing(imagesIn(left.map(([, request]) => request))) ?? { source: '', bytes: 0 };
  });
  return { study, tasks: firstTasks, stages, imageDownloads: await Promise.all(imageDownloads) };
}

/** What a user is told before the run. */
export interface PlanSummary {
  items: number;
  itemsLeft: number;
  /** Some stages are not hashed yet, so fewer items may be left. */
  isUpperBound: boolean;
  /** A stage with work left is an ONNX export. */
  hasExports: boolean;
  /** Why some stages will not be scored. */
  faults: string[];
  downloads: { model: string; bytes: number }[];
  tasks: { rows: number; items: number; shots: number }[];
}

export function summarisePlan({ tasks, stages, imageDownloads }: Plan): PlanSummary {
  const downloads = new Map<string, number>();
  for (const { folder, bytes } of stages.flatMap((stage) => stage.downloads)) {
    downloads.set(folder.label, (downloads.get(folder.label) ?? 0) + bytes);
  }
  for (const { source, bytes } of imageDownloads) if (bytes > 0) downloads.set(source, bytes);
  const itemsAt = ({ model }: PlannedStage, stage: number): number =>
    sum(tasks.map(({ items, answers }) => (model || answers?.[stage] ? items.length : 0)));
  return {
    items: sum(stages.map(itemsAt)),
    itemsLeft: sum(stages.map(({ itemsLeft }) => itemsLeft)),
    isUpperBound: stages.some(({ isUnhashed }) => isUnhashed),
    hasExports: stages.some(({ model, itemsLeft }) => itemsLeft > 0 && model?.checkpoint.blueprint.kind === 'export'),
    faults: stages.flatMap(({ fault }) => fault ?? []),
    downloads: Array.from(downloads, ([model, bytes]) => ({ model, bytes })),
    tasks: tasks.map(({ provenance, items }) => ({
      rows: provenance.data.rows,
      items: items.length,
      shots: provenance.shots,
    })),
  };
}
