/** Finds every fault that can be found without long work, and then what is still to be done. */
import type { Folder, SourceFile, Sources } from '../data/files';
import { InputError } from '../errors';
import { sum } from '../numbers';
import type { ChatTemplate } from '../requests/chat';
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

export interface PlannedStage extends OpenStage {
  /** Unknown while the weights lie at a URL, which lists no hash. */
  stored?: StoredWork;
  distance?: StoredDistance;
  itemsLeft: number;
  /** What no earlier stage fetches. */
  downloads: Download[];
}

export interface Plan {
  study: Study;
  tasks: PreparedTask[];
  stages: PlannedStage[];
}

/** Unlike `Promise.all`, it throws the first fault in the study's order, not the quickest. */
async function inOrder<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

function chatTemplateOf(stages: readonly OpenStage[]): ChatTemplate {
  const template = stages.find(({ checkpoint }) => checkpoint.chatTemplate)?.checkpoint.chatTemplate;
  if (template) return template;
  throw new InputError(
    '"chat" is true, but no stage has a chat template (chat_template.jinja, or "chat_template" in ' +
      'tokenizer_config.json). Add a stage that has one, or remove "chat".',
  );
}

/** A prompt that is too long is cut. A window or an answer cannot be. */
function contextFault({ requests }: PreparedTask, contextLength: number): string | undefined {
  for (const request of requests.values()) {
    if (request.kind === 'document' && request.window > contextLength) {
      return `has a window of ${request.window}. Set that task's "window" to ${contextLength} or less.`;
    }
    if (request.kind === 'generation' && request.maxTokens >= contextLength) {
      return `may generate ${request.maxTokens}, which leaves no room for a prompt. Lower that task's "maxTokens".`;
    }
  }
  return undefined;
}

function checkContexts(study: Study, stages: readonly OpenStage[], tasks: readonly PreparedTask[]): void {
  stages.forEach(({ checkpoint: { contextLength } }, stage) => {
    tasks.forEach((prepared, task) => {
      const fault = contextFault(prepared, contextLength);
      if (!fault) return;
      throw new InputError(
        `Stage "${study.stages[stage]!.name}": its context holds ${contextLength} tokens, ` +
          `and task "${study.tasks[task]!.name}" ${fault}`,
      );
    });
  });
}

/** Reads the data, and each checkpoint's config and headers. */
export async function inspectStudy(
  study: Study,
  sources: Sources,
  known: OpenStages = new Map(),
): Promise<{ tasks: PreparedTask[]; stages: OpenStage[] }> {
  const stages = await inOrder(openStages(study, sources, known));
  const chat = study.chat ? chatTemplateOf(stages) : undefined;
  const tasks = await inOrder(study.tasks.map((task) => prepareTask(task, study, sources, chat)));
  checkContexts(study, stages, tasks);
  return { tasks, stages };
}

export async function findStoredWork(
  { recipe }: OpenStage,
  { study, tasks }: Pick<Plan, 'study' | 'tasks'>,
  store: ResponseStore,
): Promise<StoredWork> {
  const identity = await identifyStage(recipe);
  const key = await modelKey(identity.fingerprint, study.precision);
  const keys = tasks.flatMap((task) => [...task.requests.keys()]);
  const found = await store.get(key, keys);
  const responses = new Map(found.flatMap((response, index) => (response ? [[keys[index]!, response] as const] : [])));
  return { identity, modelKey: key, responses };
}

async function downloadsOf({ recipe }: OpenStage): Promise<Download[]> {
  const bySource = sourcesOf(recipe).map(async ({ folder, files }) =>
    (await missingFiles(files)).map((missing) => ({ ...missing, folder })),
  );
  return (await Promise.all(bySource)).flat();
}

export async function planRun(
  study: Study,
  { sources, responses }: { sources: Sources; responses: ResponseStore },
  known?: OpenStages,
): Promise<Plan> {
  const { tasks, stages: opened } = await inspectStudy(study, sources, known);
  const stages: PlannedStage[] = [];
  for (const stage of opened) {
    // The Hub lists the hashes of all but small files. A plain web server lists none.
    const isKnown = (await downloadsOf(stage)).every(({ folder }) => folder.revision !== undefined);
    const stored = isKnown ? await findStoredWork(stage, { study, tasks }, responses) : undefined;
    const isLeft = (keys: string[]): boolean => keys.some((key) => !stored?.responses.has(key));

    // A checkpoint that is given twice is fetched and run once.
    const isRepeat = stages.some((earlier) =>
      stored ? earlier.stored?.modelKey === stored.modelKey : isSameModel(earlier.recipe, stage.recipe),
    );
    const itemsLeft = isRepeat ? 0 : sum(tasks.map((task) => task.keys.filter(isLeft).length));
    const announced = new Set(stages.flatMap(({ downloads }) => downloads.map(({ file }) => file.label)));
    const downloads = (itemsLeft > 0 ? await downloadsOf(stage) : []).filter(({ file }) => !announced.has(file.label));
    stages.push({ ...stage, stored, itemsLeft, downloads });
  }
  const identified = stages.map((stage) => stage.stored && { ...stage, ...stage.stored.identity });
  const [first] = identified;
  for (const [position, stage] of identified.entries()) {
    stages[position]!.distance = first && stage && (await knownDistance(first, stage, responses));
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
  const downloads = new Map<string, number>();
  for (const { folder, bytes } of stages.flatMap((stage) => stage.downloads)) {
    downloads.set(folder.label, (downloads.get(folder.label) ?? 0) + bytes);
  }
  return {
    items: stages.length * sum(tasks.map(({ items }) => items.length)),
    itemsLeft: sum(stages.map(({ itemsLeft }) => itemsLeft)),
    downloads: Array.from(downloads, ([model, bytes]) => ({ model, bytes })),
    tasks: tasks.map(({ provenance, items }) => ({
      rows: provenance.data.rows,
      items: items.length,
      shots: provenance.shots,
    })),
  };
}
