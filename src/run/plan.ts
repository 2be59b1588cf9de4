/** Finds what a study still has to compute and to download. The run then fills the plan in with what it finishes. */
import { InputError } from '../common/errors';
import { sum } from '../common/numbers';
import { imagesIn, type Request } from '../requests/requests';
import type { Result, StageProvenance } from '../result/result';
import { modelKey, type ResponseStore, type StoredDistance, type StoredResponse } from '../store/responses';
import { isDrift, type Study } from '../study/study';
import type { PreparedTask } from '../tasks/tasks';
import { Devices } from './devices';
import { findDistance, type HashedStage } from './distances';
import { downloadsOf, type Download } from './downloads';
import { replyTasks, takeReplies } from './drift';
import type { Platform } from './platform';
import { checkingStudy } from './quantization-check';
import { inspectStudy, openAllStages, withSuiteTasks } from './stages/inspect';
import { promptNotices, type PreparedStage } from './stages/prompting';
import { openServers, serverNotices } from './stages/served';
import { withSharedBases } from './stages/shared-bases';
import { withSharedTokens } from './stages/shared-tokens';
import { folderNotices, foldersOf, hasModel, identifyStage, isAsked } from './stages/source';
import type { ModelStage, ServerStage, StageIdentity } from './stages/source';
import { storedAnswers } from './thinking';

export type PlannedStage = PreparedStage & {
  /** Absent until the stage is hashed. Weights at a plain URL must be downloaded for that. */
  identity?: StageIdentity;
  /** By request key. */
  responses: Map<string, StoredResponse>;
  /** Why it gets no scores: it is damaged, or it turned out to have diverged. */
  fault?: string;
  /** The run will hash it. Until then all its items count as left. */
  isHashDeferred?: boolean;
  /** An earlier stage is the same checkpoint, and does the work for both. */
  isRepeat?: boolean;
  /** At the time of planning. */
  itemsLeft: number;
  /** The missing files that no earlier stage downloads. */
  downloads: Download[];
  distance?: StoredDistance;
  seconds: StageProvenance['seconds'];
};

export type PlannedModel = PlannedStage & ModelStage;
export type AskedStage = PlannedStage & (ModelStage | ServerStage);

export interface Plan {
  study: Study;
  /** As the first stage gets them. The other stages' tasks differ only in their prompts. */
  tasks: PreparedTask[];
  stages: PlannedStage[];
  devices: Devices;
  /** By task. */
  imageDownloads: { source: string; bytes: number }[];
  notices: Set<string>;
  /** Sentences on what was meant to be scored and is not, besides the stages with a fault. */
  gaps: Set<string>;
  control?: Result['control'];
  /** The first stage with the work that has to come before all other: the replies that drift is measured on. */
  replying?: AskedStage;
}

const SLOW_HASH_BYTES = 50e6;
const HASH_PATIENCE_MS = 30;

export const isHashed = (stage: PlannedStage): stage is PlannedStage & HashedStage =>
  hasModel(stage) && stage.identity !== undefined;

/** Nothing is left to ask of a stage with a fault. */
export const isAnswered = (stage: PlannedStage, key: string): boolean =>
  stage.fault !== undefined || stage.responses.has(key);

/** The first stage is also asked for the vectors of task similarity. */
function requestsAt(position: number, { requests, probes }: PreparedTask): Map<string, Request> {
  return position === 0 && probes ? new Map([...requests, ...probes.requests]) : requests;
}

/** Hashes the stage, and adds to it the responses that the store has. */
export async function readStored(stage: AskedStage, { precision }: Study, store: ResponseStore): Promise<void> {
  const identity = stage.identity ?? (await identifyStage(stage));
  const keys = stage.tasks.flatMap((task) => [...requestsAt(0, task).keys()]).filter((key) => !isAnswered(stage, key));
  const found = await storedAnswers(store, await modelKey(identity.fingerprint, precision), stage.tasks, keys);
  found.forEach((response, index) => response && stage.responses.set(keys[index]!, response));
  stage.identity = identity;
}

/** The Hub lists the hashes of its large files, so only files from elsewhere count. */
function hasLittleToHash(stage: ModelStage): boolean {
  const unlisted = foldersOf(stage).flatMap(({ folder, files }) => (folder.revision === undefined ? files : []));
  return sum(unlisted.map(({ file }) => file.size)) < SLOW_HASH_BYTES;
}

/** Large files that were hashed before answer at once. Otherwise the hashing goes on, and its result is used later. */
async function isSlowToHash(stage: ModelStage, earlier: readonly PlannedStage[]): Promise<boolean> {
  if (hasLittleToHash(stage)) return false;
  if (earlier.some(({ isHashDeferred }) => isHashDeferred)) return true;
  const late = new Promise<boolean>((resolve) => setTimeout(resolve, HASH_PATIENCE_MS, true));
  return Promise.race([identifyStage(stage).then(() => false), late]);
}

/** Without hashes, two stages are known to be the same only if they name the same folder. */
function repeats(stage: PlannedStage, earlier: PlannedStage): boolean {
  if (earlier.tasks.some((task, index) => task !== stage.tasks[index])) return false;
  if (stage.identity) return stage.identity.fingerprint === earlier.identity?.fingerprint;
  const [own, other] = [stage, earlier].map((one) => (one.kind === 'checkpoint' || one.kind === 'export') && one.own);
  return !!own && !!other && own.reference === other.reference;
}

/** The Hub lists the hashes of files that are not downloaded yet. A plain web server lists none. */
const canHash = (missing: readonly Download[]): boolean => missing.every(({ folder }) => folder.revision !== undefined);

/** Gives the drift tasks the replies that are stored. Returns the work of writing the others, if any are missing. */
async function planReplies(study: Study, stages: PlannedStage[], store: ResponseStore): Promise<Plan['replying']> {
  const [first, drift] = [stages[0]!, study.tasks.find(isDrift)];
  if (!drift) return undefined;
  if (first.kind === 'damaged') throw new InputError(first.fault);
  if (!isAsked(first))
    throw new InputError(
      `Task "${drift.name}" needs the replies of the first stage, which has no model. Remove the task.`,
    );
  const downloads = hasModel(first) ? await downloadsOf(first) : [];
  const replying = { ...first, tasks: replyTasks(study, first), responses: new Map(), downloads };
  if (canHash(downloads)) await readStored(replying, study, store);
  return (await takeReplies(study, stages, replying)) ? undefined : replying;
}

/** With `defersHashing`, the work can start before the large files of later stages are hashed. */
export async function planRun(given: Study, platform: Platform, { defersHashing = false } = {}): Promise<Plan> {
  const { sources, responses: store, folders = new Map() } = platform;
  const servers = await openServers(given, platform);
  const study = await withSuiteTasks(given, sources, folders, servers);
  const prepared = await inspectStudy(study, sources, folders, servers);
  // Every copy of the first stage shares this list, so it shows the drift tasks once they are replaced.
  const { tasks } = prepared[0]!;
  const hasImages = tasks.some(({ images }) => images);
  const devices = new Devices(study, hasImages, platform.devices);
  await devices.probe(platform.capacityOf);
  const checkSize = async (stage: ModelStage, position: number): Promise<void> => {
    if (!devices.isTooLarge(stage)) return;
    throw await devices.refusal(study.stages[position]!.name, stage, (other) =>
      openAllStages(other, sources, folders, servers),
    );
  };
  // A stage whose work is all stored needs no device. But a refusal must not wait for gigabytes to be hashed.
  for (const [position, stage] of prepared.entries()) {
    if (hasModel(stage) && !hasLittleToHash(stage)) await checkSize(stage, position);
  }

  const stages = withSharedBases(await withSharedTokens(prepared)).map((stage): PlannedStage => {
    const seconds = { loading: 0, tasks: tasks.map(() => 0) };
    return { ...stage, responses: new Map(), itemsLeft: 0, downloads: [], seconds };
  });
  const replying = await planReplies(study, stages, store);
  for (const [position, stage] of stages.entries()) {
    if (!isAsked(stage)) continue;
    const [earlier, missing] = [stages.slice(0, position), hasModel(stage) ? await downloadsOf(stage) : []];
    const mayDefer = defersHashing && missing.length === 0 && earlier.some(({ itemsLeft }) => itemsLeft > 0);
    stage.isHashDeferred = mayDefer && hasModel(stage) && (await isSlowToHash(stage, earlier));
    if (canHash(missing) && !stage.isHashDeferred) await readStored(stage, study, store);

    const isLeft = (keys: string[]): boolean => keys.some((key) => !isAnswered(stage, key));
    stage.isRepeat = earlier.some((other) => repeats(stage, other));
    stage.itemsLeft = stage.isRepeat ? 0 : sum(stage.tasks.map(({ keys }) => keys.filter(isLeft).length));
    const lacksVectors = position === 0 && tasks.some(({ probes }) => probes && isLeft([...probes.requests.keys()]));
    if (!hasModel(stage) || (stage.itemsLeft === 0 && !lacksVectors)) continue;
    await checkSize(stage, position);
    const announced = new Set(earlier.flatMap(({ downloads }) => downloads.map(({ file }) => file.label)));
    // Asked again, since hashing has fetched the small files.
    stage.downloads = (await downloadsOf(stage)).filter(({ file }) => !announced.has(file.label));
  }

  const [first, higher] = [stages[0]!, checkingStudy(study, stages)?.precision];
  for (const [position, stage] of stages.entries()) {
    // The quantization check runs last, so its own plan would refuse it only after all the other work.
    if (higher && hasModel(stage) && stage.itemsLeft > 0 && devices.isTooLarge(stage, higher)) {
      throw new InputError(
        `Stage "${study.stages[position]!.name}" is too large for the quantization check ${devices.whyTooLarge(stage, higher)}. Turn the check off.`,
      );
    }
    if (isHashed(first) && isHashed(stage)) stage.distance = await findDistance(first, stage, store);
  }
  const imageDownloads = await Promise.all(tasks.map((_, task) => missingImages(stages, task)));
  const models = stages.filter(hasModel);
  const notices = models.flatMap((stage) => folderNotices(stage).concat(stage.checkpoint.notice ?? []));
  const gaps = new Set(models.flatMap(foldersOf).flatMap(({ folder }) => (folder.isStale ? folder.warning! : [])));
  notices.push(...promptNotices(study, stages), ...serverNotices(given, stages));
  return { study, tasks, stages, devices, imageDownloads, notices: new Set(notices), gaps, replying };
}

async function missingImages(stages: readonly PlannedStage[], task: number): Promise<Plan['imageDownloads'][number]> {
  const { images } = stages[0]!.tasks[task]!;
  if (!images) return { source: '', bytes: 0 };
  const left = stages.flatMap((stage, position) =>
    isAsked(stage) ? [...requestsAt(position, stage.tasks[task]!)].filter(([key]) => !isAnswered(stage, key)) : [],
  );
  return images.missing(imagesIn(left.map(([, request]) => request)));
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
  tasks: { name: string; rows: number; items: number; shots: number }[];
}

export function summarisePlan({ study, tasks, stages, imageDownloads }: Plan): PlanSummary {
  const downloads = new Map<string, number>();
  for (const { folder, bytes } of stages.flatMap((stage) => stage.downloads)) {
    downloads.set(folder.label, (downloads.get(folder.label) ?? 0) + bytes);
  }
  for (const { source, bytes } of imageDownloads) if (bytes > 0) downloads.set(source, bytes);
  const itemsAt = (stage: PlannedStage, position: number): number =>
    sum(tasks.map(({ items, answers }) => (isAsked(stage) || answers?.[position] ? items.length : 0)));
  return {
    items: sum(stages.map(itemsAt)),
    itemsLeft: sum(stages.map(({ itemsLeft }) => itemsLeft)),
    isUpperBound: stages.some(({ isHashDeferred }) => isHashDeferred),
    hasExports: stages.some(({ kind, itemsLeft }) => kind === 'export' && itemsLeft > 0),
    faults: stages.flatMap(({ fault }) => fault ?? []),
    downloads: Array.from(downloads, ([model, bytes]) => ({ model, bytes })),
    tasks: tasks.map(({ provenance: { data, shots }, items }, task) => ({
      name: study.tasks[task]!.name,
      rows: data.rows,
      items: items.length,
      shots,
    })),
  };
}
