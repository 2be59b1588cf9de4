/**
 * From a task to its items. `itemsOf` opens the task's rows, draws the sample, and gives each sampled row its shots,
 * its image and its requests. What one row asks is up to its benchmark, in ../benchmarks.
 */
import type { Item } from '../benchmarks/benchmark';
import { benchmarkOf, checkSettings, shotsOf } from '../benchmarks/benchmarks';
import { chatPrompter } from '../benchmarks/chat-template';
import { messagePrompter } from '../benchmarks/chat-turns';
import { fullRequests, plainPrompt, type Prompt } from '../benchmarks/prompts';
import { InputError, located } from '../common/errors';
import { count } from '../common/words';
import type { FileStamp, SourceFile, Sources } from '../data/files';
import { drawingOrder, sampleRows } from '../data/sample';
import type { ChatForm } from '../requests/chat';
import type { Request } from '../requests/requests';
import { mayThink } from '../requests/thoughts';
import { requestKey } from '../store/responses';
import { DEFAULT_THOUGHT_TOKENS, DEFAULT_WINDOW, isDrift, isPerplexity, type Study, type Task } from '../study/study';
import type { DataSet, Reader, Scorable } from './data';
import { allEntries, fileData, fileHasImages, idOf, isScorable, memoBySources } from './data';
import { hubData, hubSource, offerFile } from './hub';
import { findImages, type TaskImages } from './images';
import { openOutputs, readOutputs, setupOf, type OutputFile } from './outputs/outputs';
import { overlapOf } from './overlap';
import { probesOf, type Probes } from './probes';
import type { TaskItems, TaskProvenance } from './record';
import { drawRuns, RUNS_NOTICE, runsOfItems } from './runs';
import { shotsFor } from './shots';

export interface PreparedTask extends TaskItems {
  images?: TaskImages;
  provenance: TaskProvenance;
  /** The items' positions, in the order in which a rising limit takes them in. */
  order: number[];
  /** For each item, the cache keys of its requests. */
  keys: string[][];
  /** Each distinct request, by its key. */
  requests: Map<string, Request>;
  /** The request with tokens for a thought. Undefined if it has them already, or takes none. */
  withRoomToThink?(request: Request): Request | undefined;
  /** Why no model can be asked an item, by the item's position. Such an item has no requests. */
  failures: Map<number, string>;
  /** The answers of the stages that give `outputs`, by stage and item. */
  answers?: (string[] | undefined)[];
  outputStamps: (FileStamp | undefined)[];
  /** The further requests that measure task similarity. Only the first stage gets them. */
  probes?: Probes;
  /** A drift task's earlier form, which asks for the replies that this one scores. */
  asking?: PreparedTask;
}

interface Inputs extends Omit<Reader, 'isChat'> {
  study: Study;
  data: DataSet;
  shotData?: DataSet;
  training?: SourceFile;
  outputFiles: (OutputFile | undefined)[];
  chat?: ChatForm;
  contextLength: number;
}

const prepared = memoBySources<PreparedTask>();

/**
 * With no `template`, the prompts are plain text. `contextLength` is the shortest of all stages, in tokens.
 * The result is shared between calls, and must not be changed.
 */
export function itemsOf(
  task: Task,
  study: Study,
  sources: Sources,
  template?: ChatForm,
  contextLength = Infinity,
): Promise<PreparedTask> {
  return located(`Task "${task.name}"`, async () => {
    checkSettings(task);
    // Documents are never put in a chat template.
    const chat = isPerplexity(task) ? undefined : template;
    const outputFiles = await openOutputs(task, study, sources);
    const [data, shotData] = await openData({ task, sources, isChat: chat !== undefined }, outputFiles.some(Boolean));

    // The memo's key has only what decides the items, so that editing a title or a model does not build them again.
    const settings = [study.limit, study.seed, study.shotOrder, study.splitImages, study.similarity, study.chat];
    const thinking = [study.enableThinking, study.thoughtTokens];
    const stages =
      study.stages.some(({ outputs }) => outputs) && study.stages.map(({ name, outputs }) => [name, !outputs]);
    const training = task.trainData === undefined ? undefined : await sources.file(task.trainData);
    const stamps = [...[data, shotData, ...outputFiles].map((file) => file?.stamp), await training?.sha256()];
    return prepared(sources).get(
      [task, settings, thinking, stages, stamps, data.questionsHash, chat, contextLength],
      () => build({ task, study, sources, data, shotData, training, outputFiles, chat, contextLength }),
    );
  });
}

export async function showsImages(task: Task, sources: Sources): Promise<boolean> {
  const { hasImages = false, imageFiles } = benchmarkOf(task);
  if (hasImages || !imageFiles || task.data === undefined) return hasImages;
  return located(`Task "${task.name}"`, () => fileHasImages(task.data!, task, sources));
}

/** Opens the rows of the items, and those of the shots if they are others. */
async function openData(reader: Reader, hasOutputs: boolean): Promise<[DataSet, DataSet?]> {
  const { task } = reader;
  const source = task.data === undefined ? hubSource(task, hasOutputs) : undefined;
  const data = await (source ? hubData(source, reader, 'data') : fileData(task.data!, reader));
  if (task.shotData !== undefined) return [data, await fileData(task.shotData, reader)];
  if (!source?.shotSplit || shotsOf(task) === 0) return [data];
  return [data, await hubData({ ...source, split: source.shotSplit }, reader, 'shotData')];
}

async function build(inputs: Inputs): Promise<PreparedTask> {
  const { task, study, data, shotData, outputFiles, chat, contextLength } = inputs;
  const outputs = await readOutputs(task, study, data, outputFiles);
  const { sample, order, runs, notice } = await drawSample(inputs, outputs?.pool);
  const predicted = outputs?.byStage.map((own) => own && sample.map(({ position }) => own.get(position)!));
  const hasModel = study.stages.some((stage) => !stage.outputs);
  const { prompts, images, failures } = hasModel
    ? await promptsFor(sample, inputs, runs !== undefined)
    : { prompts: sample.map((_, item) => loggedPrompt(predicted?.find(Boolean)![item]!.prompt)), failures: new Map() };

  const preambles = [...new Set(prompts.map(({ preamble }) => preamble))];
  const places = new Map(preambles.map((preamble, place) => [preamble, place]));
  const items = sample.map((entry, item): Item => {
    const { target, solved, image, question = chat && solved.prompt } = entry.example;
    const { preamble, requests } = prompts[item]!;
    const shown = { ...(question !== undefined && { question }), ...(image !== undefined && { image }) };
    return {
      id: idOf(entry),
      preamble: places.get(preamble)!,
      requests,
      target,
      ...shown,
      ...(runs && { run: runs[item] }),
    };
  });
  const requests = items.map((item) => (hasModel ? fullRequests(item, preambles) : []));
  const keys = await Promise.all(requests.map((own) => Promise.all(own.map(requestKey))));

  const caveat = data.caveat && `Task "${task.name}" ${data.caveat}`;
  const lostHeader = prompts.some(({ lostHeader }) => lostHeader)
    ? `The chat template takes no system message, so task "${task.name}" goes without its header, as in the harness.`
    : undefined;
  const overlap = inputs.training && (await overlapOf(task, inputs.training, inputs.sources));
  const notices = [
    data.notice,
    shotData?.notice,
    caveat,
    notice,
    runs && RUNS_NOTICE,
    lostHeader,
    overlap?.notice,
    ...(outputs?.notices ?? []),
  ];
  const { scorers = {}, defaultShots } = benchmarkOf(task);
  return {
    preambles,
    items,
    order,
    keys,
    requests: new Map(requests.flatMap((own, item) => own.map((request, index) => [keys[item]![index]!, request]))),
    withRoomToThink: roomToThink(task, study, contextLength),
    images,
    failures,
    otherCaptions: await otherCaptionsOf(sample, data, outputs?.pool),
    provenance: {
      data: data.stamp,
      shotData: shotData?.stamp,
      shots: shotsOf(task),
      defaultShots: defaultShots(task.language),
      scorer: scorers[task.scorer ?? ''] ?? Object.values(scorers)[0],
      isChat: prompts.some(({ isChat }) => isChat) || undefined,
      window: isPerplexity(task) && !task.window && contextLength < DEFAULT_WINDOW ? contextLength : undefined,
      split: data.split,
      rowsInTraining: overlap?.rows,
      available: outputs?.pool.length,
      setups: predicted && (await Promise.all(predicted.map(setupOf))),
      ...(outputs?.gaps.length && { gaps: outputs.gaps }),
      ...(notices.some(Boolean) && { notices: [...new Set(notices)].filter((text) => text !== undefined) }),
    },
    answers: predicted?.map((own) => own?.map(({ text }) => text)),
    outputStamps: outputFiles.map((entry) => entry?.stamp),
    probes: study.similarity && hasModel ? await probesOf(items) : undefined,
  };
}

/** `pool` has the positions of the rows that may be drawn. By default, all may. */
async function drawSample(
  { task, study, data }: Inputs,
  pool?: readonly number[],
): Promise<{ sample: Scorable[]; order: number[]; runs?: number[]; notice?: string }> {
  const limit = task.limit ?? study.limit;
  const mayUseRuns = task.sampling === 'runs' && !pool && task.images === undefined;
  const inRuns = mayUseRuns ? await drawRuns(data, limit, study.seed) : undefined;
  const drawn =
    inRuns?.drawn.toSorted((a, b) => a - b) ?? sampleRows(pool?.length ?? data.stamp.rows, limit, study.seed);
  const entries = await data.read(pool ? drawn.map((index) => pool[index]!) : drawn);
  const sample = entries.filter(isScorable);
  const kept = drawn.filter((_, index) => isScorable(entries[index]!));
  const items = new Map(kept.map((position, item) => [position, item]));
  const order = inRuns?.drawn.flatMap((position) => items.get(position) ?? []) ?? drawingOrder(kept, study.seed);
  const runs = inRuns && runsOfItems(sample, inRuns);
  const faults = entries.flatMap((entry) => ('fault' in entry ? entry.fault : []));
  if (faults.length === 0) return { sample, order, runs };
  // A fault's second sentence says how to mend the row, which helps only where the user must do that.
  const cause = faults[0]!.split(/(?<=\.) (?=[A-Z])/)[0]!;
  if (sample.length === 0 && task.data !== undefined) throw new InputError(faults[0]!);
  if (sample.length === 0) offerFile(new InputError(cause), task);
  const left = `leaves out ${count(faults.length, 'row')} that cannot be scored`;
  return { sample, order, runs, notice: `Task "${task.name}" ${left}. The first is ${cause}` };
}

async function promptsFor(
  sample: readonly Scorable[],
  inputs: Inputs,
  areRuns: boolean,
): Promise<Pick<PreparedTask, 'images' | 'failures'> & { prompts: Prompt[] }> {
  const { task, study, data, shotData, chat } = inputs;
  const unaskable = sample.find(({ example }) => example.unaskable);
  if (unaskable) throw new InputError(`${data.stamp.name}, item ${idOf(unaskable)}: ${unaskable.example.unaskable}`);
  const { images, found } = (await findImages(sample, data, inputs, areRuns)) ?? {};
  if (images && shotsOf(task) > 0) throw new InputError('a task with images takes no shots. Remove "shots".');

  const shots = await shotsFor(sample, task, study, data, shotData);
  const chatPrompt =
    chat === 'messages' ? messagePrompter(study.enableThinking) : chat && chatPrompter(chat, study.enableThinking);
  const failures = new Map<number, string>();
  const prompts = sample.map(({ example }, item): Prompt => {
    const isChat = chatPrompt && (!example.isVerbatim || study.chat);
    const prompt = (isChat ? chatPrompt : plainPrompt)(example, shots[item]!);
    const image = found?.get(example.image!);
    if (image && 'fault' in image) {
      failures.set(item, image.fault);
      return { ...prompt, requests: [] };
    }
    const imageFields = image && { image: image.hash, ...(study.splitImages && { splitImage: true }) };
    return {
      ...prompt,
      requests: prompt.requests.map((request) => ({ ...withThought(fitted(request, inputs), inputs), ...imageFields })),
    };
  });
  return { prompts, images, failures };
}

/** Shrinks a default length to fit a short context. A length that the task sets is kept, and refused later if too long. */
function fitted(request: Request, { task, contextLength }: Inputs): Request {
  if (request.kind === 'document')
    return { ...request, window: task.window ?? Math.min(request.window, contextLength) };
  if (request.kind !== 'generation' || request.maxTokens < contextLength) return request;
  return { ...request, maxTokens: task.maxTokens ?? Math.floor(contextLength / 2) };
}

/** Drift is measured on a reply's opening, whatever that is. */
function roomToThink(task: Task, study: Study, contextLength: number): (request: Request) => Request | undefined {
  return (request) => {
    if (request.kind !== 'generation' || request.thoughtTokens !== undefined || isDrift(task)) return undefined;
    const fitting = Math.max(1, Math.floor((contextLength - request.maxTokens) / 2));
    return { ...request, thoughtTokens: study.thoughtTokens ?? Math.min(DEFAULT_THOUGHT_TOKENS, fitting) };
  };
}

/** Gives a model that is expected to think the tokens for it at once. Any other gets them if its reply opens a thought. */
function withThought(request: Request, { task, study, chat, contextLength }: Inputs): Request {
  if (request.kind !== 'generation') return request;
  const template = typeof chat === 'object' ? chat.source : '';
  // A server's template is not known here.
  if (!request.chat && !mayThink(request.context, template, study.enableThinking === true)) return request;
  return roomToThink(task, study, contextLength)(request) ?? request;
}

/** With no model in the study, an item shows the prompt that its predictions were made with. Nothing answers it. */
function loggedPrompt(context: string | undefined): Prompt {
  return { preamble: '', requests: context ? [{ kind: 'generation', context, stops: [], maxTokens: 0 }] : [] };
}

/** So many predictions are taken for a whole split. As in the official scorer, only their images then weigh CIDEr's words. */
const SMALLEST_SPLIT = 1000;

async function otherCaptionsOf(
  sample: Scorable[],
  data: DataSet,
  pool: number[] = [],
): Promise<string[][] | undefined> {
  if (sample[0]!.example.target.kind !== 'caption') return undefined;
  const sampled = new Set(sample.map(({ position }) => position));
  const entries = await (pool.length >= SMALLEST_SPLIT ? data.read(pool) : allEntries(data));
  const others = entries.filter(isScorable).filter(({ position }) => !sampled.has(position));
  return others.flatMap(({ example: { target } }) => (target.kind === 'caption' ? [target.captions] : []));
}
