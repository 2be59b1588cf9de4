/** Finds every fault that can be found without long work, and then what is still to be done. */
import type { Folder, SourceFile, Sources } from '../data/files';
import type { Checkpoint } from '../engine/checkpoint/checkpoint';
import { InputError } from '../errors';
import { sum } from '../numbers';
import type { ChatTemplate } from '../requests/chat';
import { imagesIn, type Request } from '../requests/requests';
import { modelKey, type ResponseStore, type StoredDistance, type StoredResponse } from '../store/responses';
import type { Study } from '../study/study';
import { knownDistance } from './distances';
import { missingFiles } from './downloads';
import type { OpenStages } from './folders';
import { identifyStage, isSameModel, sourcesOf, type StageIdentity } from './recipe';
import { openStages, type OpenStage } from './stages';
import { prepareTask, type PreparedTask } from './tasks';

export type { OpenStages };

export interface StoredWork {
  identity: StageIdentity;
  modelKey: string;
  /** By request key. */
  responses: Map<string, StoredResponse>;
}

interface Download {
  folder: Folder;
  file: SourceFile;
  bytes: number;
}

export interface PlannedStage {
  /** Absent where its answers come from files. */
  model?: OpenStage;
  /** Unknown while the weights lie at a URL, which lists no hash, or while it `isUnhashed`. */
  stored?: StoredWork;
  /** Its hashing was put off, so all its items count as left. */
  isUnhashed?: boolean;
  /** An earlier stage is the same checkpoint, and does the work for both. */
  isRepeat?: boolean;
  distance?: StoredDistance;
  itemsLeft: number;
  /** What no earlier stage fetches. */
  downloads: Download[];
}

export interface Plan {
  study: Study;
  tasks: PreparedTask[];
  stages: PlannedStage[];
  /** By task. */
  imageDownloads: { source: string; bytes: number }[];
}

const SLOW_HASH_BYTES = 50e6;
const HASH_PATIENCE_MS = 30;

type Opened = readonly (OpenStage | undefined)[];

/** Unlike `Promise.all`, it throws the first fault in the study's order, not the quickest. */
async function inOrder<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

function chatTemplateOf({ chat }: Study, stages: Opened): ChatTemplate | undefined {
  const template = stages.find((stage) => stage?.checkpoint.chatTemplate)?.checkpoint.chatTemplate;
  if (template || !chat || !stages.some(Boolean)) return template;
  throw new InputError(
    '"chat" is true, but no stage has a chat template (chat_template.jinja, or "chat_template" in ' +
      'tokenizer_config.json). Add a stage that has one, or remove "chat".',
  );
}

/** A prompt that is too long is cut. A window or an answer cannot be. */
function misfit(
  { contextLength, takesImages, onlyGenerates }: Checkpoint,
  name: string,
  task: PreparedTask,
): string | undefined {
  if (task.images && !takesImages) {
    return `its model takes only text, and task "${name}" has images. Give the stage a vision-language model, or remove the task.`;
  }
  const context = `its context holds ${contextLength} tokens, and task "${name}"`;
  for (const request of task.requests.values()) {
    if (onlyGenerates && request.kind !== 'generation') {
      return `an export with a vision tower only generates, and task "${name}" needs likelihoods. Remove the task.`;
    }
    if (request.kind === 'document' && request.window > contextLength) {
      return `${context} has a window of ${request.window}. Set that task's "window" to ${contextLength} or less.`;
    }
    if (request.kind === 'generation' && request.maxTokens >= contextLength) {
      return `${context} may generate ${request.maxTokens}, which leaves no room for a prompt. Lower that task's "maxTokens".`;
    }
  }
  return undefined;
}

function checkFit(study: Study, stages: Opened, tasks: readonly PreparedTask[]): void {
  stages.forEach((model, stage) => {
    for (const [task, { name }] of study.tasks.entries()) {
      const fault = model && misfit(model.checkpoint, name, tasks[task]!);
      if (fault) throw new InputError(`Stage "${study.stages[stage]!.name}": ${fault}`);
    }
  });
  if (study.similarity && !stages[0]?.assembly) {
    throw new InputError(
      `"similarity" takes its vectors from the weights of the first stage, and "${study.stages[0]!.name}" has no safetensors. Turn it off.`,
    );
  }
}

/** The first stage also gives the vectors of task similarity. */
export function requestsAt(stage: number, { requests, probes }: PreparedTask): Map<string, Request> {
  return stage === 0 && probes ? new Map([...requests, ...probes.requests]) : requests;
}

/** Reads the data, and each checkpoint's config and headers. */
export async function inspectStudy(
  study: Study,
  sources: Sources,
  known: OpenStages = new Map(),
): Promise<{ tasks: PreparedTask[]; stages: Opened }> {
  const stages = await inOrder(openStages(study, sources, known));
  const chat = chatTemplateOf(study, stages);
  const tasks = await inOrder(study.tasks.map((task) => prepareTask(task, study, sources, chat)));
  checkFit(study, stages, tasks);
  return { tasks, stages };
}

/** What is `known` already is not read again. */
export async function findStoredWork(
  { recipe }: OpenStage,
  { study, tasks }: Pick<Plan, 'study' | 'tasks'>,
  store: ResponseStore,
  known?: StoredWork,
): Promise<StoredWork> {
  const identity = known?.identity ?? (await identifyStage(recipe));
  const key = await modelKey(identity.fingerprint, study.precision);
  const keys = tasks.flatMap((task) => [...requestsAt(0, task).keys()]).filter((key) => !known?.responses.has(key));
  const found = await store.get(key, keys);
  const responses = new Map(known?.responses);
  found.forEach((response, index) => response && responses.set(keys[index]!, response));
  return { identity, modelKey: key, responses };
}

async function downloadsOf({ recipe }: OpenStage): Promise<Download[]> {
  const bySource = sourcesOf(recipe).map(async ({ folder, files }) =>
    (await missingFiles(files)).map((missing) => ({ ...missing, folder })),
  );
  return (await Promise.all(bySource)).flat();
}

/** Whether a stage's hashes come at once. Where they do not, the hashing goes on, and is not done twice. */
async function isQuickToHash({ recipe }: OpenStage, isOutOfPatience: boolean): Promise<boolean> {
  const unlisted = sourcesOf(recipe).flatMap(({ folder, files }) => (folder.revision === undefined ? files : []));
  if (sum(unlisted.map(({ file }) => file.size)) < SLOW_HASH_BYTES) return true;
  if (isOutOfPatience) return false;
  const late = new Promise<boolean>((resolve) => setTimeout(resolve, HASH_PATIENCE_MS, false));
  return Promise.race([identifyStage(recipe).then(() => true), late]);
}

/** With `isHasty`, large files of stages behind the first that has work are left for the run to hash. */
export async function planRun(
  study: Study,
  { sources, responses }: { sources: Sources; responses: ResponseStore },
  known?: OpenStages,
  { isHasty = false } = {},
): Promise<Plan> {
  const { tasks, stages: opened } = await inspectStudy(study, sources, known);
  const stages: PlannedStage[] = [];
  for (const stage of opened) {
    if (!stage) {
      stages.push({ itemsLeft: 0, downloads: [] });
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
    const isRepeat = stages.some((earlier) =>
      stored
        ? earlier.stored?.modelKey === stored.modelKey
        : earlier.model && isSameModel(earlier.model.recipe, stage.recipe),
    );
    const itemsLeft = isRepeat ? 0 : sum(tasks.map((task) => task.keys.filter(isLeft).length));
    const lacksVectors =
      stages.length === 0 && tasks.some(({ probes }) => isLeft([...(probes?.requests.keys() ?? [])]));
    const announced = new Set(stages.flatMap(({ downloads }) => downloads.map(({ file }) => file.label)));
    const downloads = (itemsLeft > 0 || lacksVectors ? await downloadsOf(stage) : []).filter(
      ({ file }) => !announced.has(file.label),
    );
    stages.push({ model: stage, stored, isUnhashed, isRepeat, itemsLeft, downloads });
  }
  const identified = stages.map(({ model, stored }) => model && stored && { ...model, ...stored.identity });
  const [first] = identified;
  for (const [position, stage] of identified.entries()) {
    stages[position]!.distance = first && stage && (await knownDistance(first, stage, responses));
  }
  const imageDownloads = tasks.map(async (task) => {
    const left = stages.flatMap(({ model, stored }, stage) =>
      model && task.images ? [...requestsAt(stage, task)].filter(([key]) => !stored?.responses.has(key)) : [],
    );
    return task.images?.missing(imagesIn(left.map(([, request]) => request))) ?? { source: '', bytes: 0 };
  });
  return { study, tasks, stages, imageDownloads: await Promise.all(imageDownloads) };
}

/** What a user is told before the run. */
export interface PlanSummary {
  items: number;
  itemsLeft: number;
  /** Some stages are not hashed yet, so fewer items may be left. */
  isUpperBound: boolean;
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
    downloads: Array.from(downloads, ([model, bytes]) => ({ model, bytes })),
    tasks: tasks.map(({ provenance, items }) => ({
      rows: provenance.data.rows,
      items: items.length,
      shots: provenance.shots,
    })),
  };
}
