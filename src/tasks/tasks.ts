/** From a task to its items: the rows of its sample, each with its shots, its image and the keys of its requests. */
import type { Item, ShotDraw } from '../benchmarks/benchmark';
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { chatPrompter } from '../benchmarks/chat-template';
import { fullRequests, plainPrompt } from '../benchmarks/prompts';
import type { FileStamp, Sources } from '../data/files';
import { drawingOrder, sampleRows } from '../data/sample';
import { InputError, located } from '../common/errors';
import { Memo } from '../common/memo';
import type { ChatTemplate } from '../requests/chat';
import type { Request } from '../requests/requests';
import { requestKey } from '../store/responses';
import { DEFAULT_WINDOW, isPerplexity, outputsOf, type Study, type Task } from '../study/study';
import { count } from '../common/words';
import { openOutputs, readOutputs, type OutputFile, type TaskOutputs } from './outputs/outputs';
import { probesOf, type Probes } from './probes';
import { allEntries, isScorable, MEMO_CAPACITY, TaskData, type DataSet, type Scorable } from './data';
import { findImages, type TaskImages } from './images';
import type { TaskItems, TaskProvenance } from './record';
import { shotsFor } from './shots';
import { checkSettings, offeringFile, openData, shotsOf, type DataSets } from './sources';

export interface PreparedTask extends TaskItems {
  images?: TaskImages;
  provenance: TaskProvenance;
  /** The items' positions, in the order in which a rising limit takes them in. */
  order: number[];
  /** By item: the key of each of its requests. */
  keys: string[][];
  /** Each distinct request, by its key. */
  requests: Map<string, Request>;
  /** By item's position: why no model can be asked. Such an item has no requests. */
  failures: Map<number, string>;
  /** By stage and item, for the stages with `outputs`. */
  answers?: (string[] | undefined)[];
  outputStamps: (FileStamp | undefined)[];
  /** What the first stage is asked besides, for task similarity. */
  probes?: Probes;
}

interface Ingredients extends DataSets {
  chat?: ChatTemplate;
  /** The shortest of all stages, in tokens. */
  contextLength: number;
  outputFiles: (OutputFile | undefined)[];
}

/** From so many predictions on, they are taken for a whole split, and weigh CIDEr's words alone as in the official scorer. */
const SMALLEST_SPLIT = 1000;

/** What was read and prepared through each `Sources`. A caller that plans again and again keeps one. */
const memories = new WeakMap<Sources, { rows: TaskData; prepared: Memo<PreparedTask> }>();

function drawOf(task: Task, study: Study, { data, shotData = data }: DataSets): ShotDraw {
  if (study.shotOrder !== 'harness') return 'first';
  const sharesRows = shotData.stamp.sha256 === data.stamp.sha256;
  return BENCHMARKS[task.benchmark]!.shotDraw?.(task.language) ?? (sharesRows ? 'spare' : 'exact');
}

/** A fault without its mend, which is the second sentence. */
const causeOf = (fault: string): string => fault.split(/(?<=\.) (?=[A-Z])/)[0]!;

async function drawSample(
  task: Task,
  study: Study,
  data: DataSet,
  pool?: readonly number[],
): Promise<{ scored: Scorable[]; order: number[]; notice?: string }> {
  const drawn = sampleRows(pool?.length ?? data.stamp.rows, task.limit ?? study.limit, study.seed);
  const entries = await data.read(pool ? drawn.map((index) => pool[index]!) : drawn);
  const scored = entries.filter(isScorable);
  const order = drawingOrder(
    drawn.filter((_, index) => isScorable(entries[index]!)),
    study.seed,
  );
  const faults = entries.flatMap((entry) => ('fault' in entry ? entry.fault : []));
  if (faults.length === 0) return { scored, order };
  if (scored.length === 0) {
    if (task.data !== undefined) throw new InputError(faults[0]!);
    await offeringFile(task, 'data', () => Promise.reject(new InputError(causeOf(faults[0]!))));
  }
  const left = `leaves out ${count(faults.length, 'row')} that cannot be scored`;
  return { scored, order, notice: `Task "${task.name}" ${left}. The first is ${causeOf(faults[0]!)}` };
}

async function otherCaptionsOf(
  scored: readonly Scorable[],
  data: DataSet,
  outputs?: TaskOutputs,
): Promise<string[][] | undefined> {
  if (scored[0]!.example.target.kind !== 'caption') return undefined;
  const isSplit = outputs !== undefined && outputs.pool.length >= SMALLEST_SPLIT;
  const sampled = new Set(scored.map(({ position }) => position));
  return (await (isSplit ? data.read(outputs.pool) : allEntries(data)))
    .filter(isScorable)
    .flatMap(({ position, example: { target } }) =>
      target.kind === 'caption' && !sampled.has(position) ? [target.captions] : [],
    );
}

/** A default gives way to a short context. What the task itself sets is kept, and refused if it does not fit. */
function fitted(request: Request, task: Task, contextLength: number): Request {
  if (request.kind === 'document')
    return { ...request, window: task.window ?? Math.min(request.window, contextLength) };
  if (request.kind !== 'generation' || request.maxTokens < contextLength) return request;
  return { ...request, maxTokens: task.maxTokens ?? Math.floor(contextLength / 2) };
}

type Asking = Pick<PreparedTask, 'preambles' | 'images' | 'failures'> & {
  isChat?: true;
  asked: Pick<Item, 'preamble' | 'requests'>[];
  notice?: string;
};

async function askModels(
  task: Task,
  study: Study,
  scored: Scorable[],
  parts: Ingredients,
  sources: Sources,
): Promise<Asking> {
  const { data, shotData = data, chat, contextLength } = parts;
  const unaskable = scored.find(({ example }) => example.unaskable);
  if (unaskable) throw new InputError(`${data.stamp.name}, item ${unaskable.id}: ${unaskable.example.unaskable}`);
  const seen = await findImages(scored, data, task, BENCHMARKS[task.benchmark]!, sources);
  if (seen && shotsOf(task) > 0) throw new InputError('a task with images takes no shots. Remove "shots".');

  const chosen = await shotsFor(scored, shotData, shotsOf(task), drawOf(task, study, parts));
  const inChat = chat && chatPrompter(chat);
  const prompters = scored.map(({ example }) => (!example.isVerbatim || study.chat ? inChat : undefined));
  const prompts = scored.map(({ example }, item) => (prompters[item] ?? plainPrompt)(example, chosen[item]!));
  const preambles = [...new Set(prompts.map(({ preamble }) => preamble))];
  const places = new Map(preambles.map((preamble, place) => [preamble, place]));
  const failures = new Map<number, string>();
  const asked = prompts.map(({ preamble, requests }, item) => {
    const image = seen?.found.get(scored[item]!.example.image!);
    if (image && 'fault' in image) failures.set(item, image.fault);
    const sight = image && 'hash' in image && { image: image.hash, ...(study.splitImages && { splitImage: true }) };
    return {
      preamble: places.get(preamble)!,
      requests: failures.has(item)
        ? []
        : requests.map((request) => ({ ...fitted(request, task, contextLength), ...sight })),
    };
  });
  const notice = prompts.some(({ lostHeader }) => lostHeader)
    ? `The chat template takes no system message, so task "${task.name}" goes without its header, as in the harness.`
    : undefined;
  return { preambles, asked, failures, images: seen?.images, notice, isChat: prompters.some(Boolean) || undefined };
}

/** With no model in the study, an item shows the prompt that its predictions were made with. */
function askNobody(scored: readonly Scorable[], outputs?: TaskOutputs): Asking {
  const asked = scored.map(({ position }): Asking['asked'][number] => {
    const context = outputs?.promptOf(position);
    return { preamble: 0, requests: context ? [{ kind: 'generation', context, stops: [], maxTokens: 0 }] : [] };
  });
  return { preambles: [''], asked, failures: new Map() };
}

async function buildTask(task: Task, study: Study, parts: Ingredients, sources: Sources): Promise<PreparedTask> {
  const { data, shotData } = parts;
  const benchmark = BENCHMARKS[task.benchmark]!;
  const outputs = await readOutputs(task, study, data, parts.outputFiles);
  const { scored, order, notice } = await drawSample(task, study, data, outputs?.pool);
  const hasModel = study.stages.some((stage) => !stage.outputs);
  const {
    asked,
    notice: promptNotice,
    isChat,
    ...asking
  } = hasModel ? await askModels(task, study, scored, parts, sources) : askNobody(scored, outputs);
  const items = scored.map(
    ({ id, example: { target, solved, image, question = parts.chat && solved.prompt } }, item): Item => ({
      id,
      ...asked[item]!,
      target,
      ...(question !== undefined && { question }),
      ...(image !== undefined && { image }),
    }),
  );

  const caveat = data.caveat && `Task "${task.name}" ${data.caveat}`;
  const notices = [
    ...new Set([data.notice, shotData?.notice, caveat, notice, promptNotice, ...(outputs?.notices ?? [])]),
  ];
  const requests = items.map((item) => (hasModel ? fullRequests(item, asking.preambles) : []));
  const keys = await Promise.all(requests.map((own) => Promise.all(own.map(requestKey))));
  const scorers = benchmark.scorers ?? {};
  return {
    ...asking,
    items,
    order,
    otherCaptions: await otherCaptionsOf(scored, data, outputs),
    provenance: {
      data: data.stamp,
      shotData: shotData?.stamp,
      shots: shotsOf(task),
      defaultShots: benchmark.defaultShots(task.language),
      scorer: scorers[task.scorer ?? ''] ?? Object.values(scorers)[0],
      isChat,
      window:
        isPerplexity(task) && !task.window && parts.contextLength < DEFAULT_WINDOW ? parts.contextLength : undefined,
      split: data.split,
      available: outputs?.pool.length,
      setups: await outputs?.setupsFor(scored),
      ...(outputs?.gaps.length && { gaps: outputs.gaps }),
      ...(notices.some(Boolean) && { notices: notices.filter((text) => text !== undefined) }),
    },
    keys,
    requests: new Map(requests.flatMap((own, item) => own.map((request, index) => [keys[item]![index]!, request]))),
    answers: outputs?.answersFor(scored),
    outputStamps: parts.outputFiles.map((entry) => entry?.stamp),
    probes: study.similarity && hasModel ? await probesOf(items) : undefined,
  };
}

function memoryOf(sources: Sources): { rows: TaskData; prepared: Memo<PreparedTask> } {
  if (!memories.has(sources)) memories.set(sources, { rows: new TaskData(sources), prepared: new Memo(MEMO_CAPACITY) });
  return memories.get(sources)!;
}

export async function showsImages(task: Task, sources: Sources): Promise<boolean> {
  const [benchmark, { data }] = [BENCHMARKS[task.benchmark]!, task];
  if (benchmark.hasImages || !benchmark.imageFiles || data === undefined) return benchmark.hasImages ?? false;
  return located(`Task "${task.name}"`, () => memoryOf(sources).rows.hasImages(data, benchmark, task));
}

/** The result is shared between calls, and must not be changed. With no `template`, the prompts are plain text. */
export function prepareTask(
  task: Task,
  study: Study,
  sources: Sources,
  template?: ChatTemplate,
  contextLength = Infinity,
): Promise<PreparedTask> {
  const { rows, prepared } = memoryOf(sources);
  return located(`Task "${task.name}"`, async () => {
    checkSettings(task);
    // Documents are never put in a chat template.
    const chat = isPerplexity(task) ? undefined : template;
    const outputFiles = await openOutputs(
      study.stages.map((stage) => outputsOf(stage, task)),
      sources,
    );
    const sets = await openData(task, rows, chat !== undefined, outputFiles.some(Boolean));
    const { limit, seed, shotOrder, splitImages, similarity } = study;
    const stages =
      study.stages.some(({ outputs }) => outputs) && study.stages.map(({ name, outputs }) => [name, !outputs]);
    const stamps = [sets.data.stamp, sets.shotData?.stamp, outputFiles.map((entry) => entry?.stamp)];
    const inputs = [
      task,
      limit,
      seed,
      shotOrder,
      splitImages,
      similarity,
      study.chat,
      chat,
      contextLength,
      stages,
      stamps,
    ];
    return prepared.get(inputs, () => buildTask(task, study, { ...sets, chat, contextLength, outputFiles }, sources));
  });
}
