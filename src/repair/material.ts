/** Divides the items of a repair: what it is fitted on, chosen on and confirmed on share no prompt. */
import type { Item } from '../benchmarks/benchmark';
import { benchmarkOf } from '../benchmarks/benchmarks';
import { InputError } from '../common/errors';
import { count, quotedList } from '../common/words';
import type { Sources } from '../data/files';
import { generalFile } from '../data/general/general';
import type { Request } from '../requests/requests';
import type { TrainedRequest } from '../requests/trainer';
import type { Result } from '../result/result';
import { resultOfItems } from '../result/rows';
import { isAbility, isDrift, namesOf, type Task } from '../study/study';
import { emptyStudy, unusedName } from '../study/edit';
import { addEvalFile } from '../tasks/checkup/eval-files';
import { generatedTexts, requestsTo } from '../tasks/record';
import { hasRoomForShares, type Measure, type Measures } from './measures';
import type { Lineage, Scored, Workshop } from './workshop';

const MOST_CHOSEN_ROWS = 16;
/** No fit takes more steps than use this many up. */
const MOST_FITTED_ROWS = 512;
/** Without training rows, this many at most are given a reply by the fine-tune. */
const MOST_DISTILLED_ROWS = 64;
const REPLY_TOKENS = 64;
const GENERAL_REPLY_TOKENS = 32;
/** A document is learned in pieces, so that no step takes long. Each has 100 to 450 characters, or is the whole text. */
const PIECE = /\S[^]{99,400}\S{0,50}/gu;
const PIECE_TOKENS = 128;

/** A text to learn. A teacher's distributions take the place of its tokens. */
export interface FitItem {
  request: TrainedRequest;
  /** The same text as the teacher is asked it, which may be in another chat template. */
  teacher?: { stage: 'base' | 'tuned'; request: TrainedRequest };
}

export interface FitItems {
  task: FitItem[];
  general: FitItem[];
  /** How many rows the task's items come from. */
  rows: number;
  isFromTraining: boolean;
}

type Taken = Pick<FitItems, 'task' | 'rows'>;

/** Letter case, spacing and the system prompt do not make another item. */
function promptOf({ question, requests: [request] }: Item): string {
  const text = question ?? (request && ('text' in request ? request.text : request.context)) ?? '';
  return text.toLowerCase().replace(/\s+/g, ' ').trim();
}

const promptsIn = ({ tasks }: Result): Set<string> => new Set(tasks.flatMap(({ items }) => items.map(promptOf)));

function piecesOf(request: Extract<Request, { kind: 'document' }>): TrainedRequest[] {
  const window = Math.min(request.window, PIECE_TOKENS);
  return (request.text.match(PIECE) ?? [request.text]).map((text) => ({ ...request, text, window }));
}

/** The texts of an item, as a stage is asked it. A reply is followed by its end, where the teacher says if it stops. */
function textsOf(result: Result, stage: number, item: number): TrainedRequest[] {
  return requestsTo(result.tasks[0]!, stage, item).flatMap((request): TrainedRequest[] => {
    if (request.kind === 'document') return piecesOf(request);
    if (request.kind === 'likelihood')
      return [isDrift(result.study.tasks[0]!) ? { ...request, addsEos: true } : request];
    const continuations = generatedTexts(result.responses[stage]![0]![item] ?? []);
    if (request.kind !== 'generation' || continuations.length === 0) return [];
    return [{ kind: 'likelihood', context: request.context, continuations, isReply: true, addsEos: true }];
  });
}

/** A training file is read as an eval file is. Of the tasks that score it, this one has the texts to learn. */
export async function trainingTask(sources: Sources, train: string): Promise<Task> {
  const { tasks } = await addEvalFile(emptyStudy(), await sources.file(train), train);
  return tasks.find(({ benchmark }) => benchmark === 'assistant_loss') ?? tasks[0]!;
}

export class Material {
  /** The prompts that were fitted or chosen on. */
  private readonly used = new Set<string>();

  private constructor(
    private readonly workshop: Workshop,
    private readonly lineage: Lineage,
    private readonly before: Result,
    private readonly generalTask: (part: 'fit' | 'choose') => Promise<Task>,
    /** They stand in for the real measures: a few rows of the study's tasks, and general material. */
    readonly choosing: Measures,
  ) {}

  static async of(
    workshop: Workshop,
    lineage: Lineage,
    before: Scored,
    { learned, forgotten }: Measures,
  ): Promise<Material> {
    const { study, tasks } = before.result;
    const [base] = before.plan.stages;
    const isChat = study.chat ?? ('checkpoint' in base! && base.checkpoint.chatTemplate !== undefined);
    const generalTask = async (part: 'fit' | 'choose'): Promise<Task> => ({
      name: unusedName(isChat ? 'general prompts' : 'general texts', namesOf(study.tasks)),
      benchmark: isChat ? 'drift' : 'perplexity',
      data: workshop.addFile(await generalFile(part, isChat ? 'prompts' : 'texts')),
      maxTokens: isChat && part === 'fit' ? GENERAL_REPLY_TOKENS : undefined,
      limit: MOST_FITTED_ROWS,
    });
    const few = ({ name, tasks: [task] }: Measure): Measure => {
      const { length } = tasks[study.tasks.indexOf(task!)]!.items;
      return { name, tasks: [{ ...task!, limit: Math.min(MOST_CHOSEN_ROWS, Math.ceil(length / 3)) }] };
    };
    const general = await generalTask('choose');
    // No item of the suite is ever chosen on, since its other items have the same templates.
    const own = forgotten.filter(({ tasks }) => !tasks.some(isAbility));
    const choosing = {
      learned: learned.map(few),
      forgotten: [{ name: general.name, tasks: [general] }, ...own.map(few)],
    };
    const material = new Material(workshop, lineage, before.result, generalTask, choosing);
    const { result } = await workshop.score([lineage.base, lineage.tuned], material.choosingTasks);
    for (const prompt of promptsIn(result)) material.used.add(prompt);
    material.unused(before.result);
    if (hasRoomForShares(result, choosing)) return material;
    throw new InputError(
      `on the few items that are set aside for choosing, "${lineage.tuned.name}" has either learned or forgotten nothing. ` +
        'Score more items, or set another "seed".',
    );
  }

  get choosingTasks(): Task[] {
    return [...this.choosing.learned, ...this.choosing.forgotten].flatMap(({ tasks }) => tasks);
  }

  /** Leaves out the items that were fitted or chosen on. */
  unused(result: Result): Result {
    const left = result.tasks.map(({ items }) =>
      [...items.keys()].filter((at) => !this.used.has(promptOf(items[at]!))),
    );
    const spent = result.study.tasks.filter((_, task) => left[task]!.length === 0);
    if (spent.length === 0) return resultOfItems(result, left);
    throw new InputError(
      `${quotedList(namesOf(spent), 3)} has too few different prompts to choose a repair on some and confirm it on others. ` +
        'Give at least a dozen.',
    );
  }

  /** Without `training`, the fine-tune's own replies to a third of the eval rows are learned. */
  async fitItems(training?: Task): Promise<FitItems> {
    const trained = training && (await this.fromTraining(training));
    const task = { ...(trained ?? (await this.fromEvalRows())), isFromTraining: trained !== undefined };
    const { base, tuned } = this.lineage;
    const { result } = await this.workshop.score([base, tuned], [await this.generalTask('fit')], true);
    this.unused(this.before);
    return { ...task, general: this.taken(result, promptsIn(this.before), 'base').task };
  }

  /** The fine-tune is the result's last stage, and a teacher is its first. */
  private taken(result: Result, barred: ReadonlySet<string>, teacher?: 'base' | 'tuned'): Taken {
    const [own] = result.tasks as [Result['tasks'][0]];
    const rows = [...own.items.keys()].filter((item) => !barred.has(promptOf(own.items[item]!)));
    for (const item of rows) this.used.add(promptOf(own.items[item]!));
    const task = rows.flatMap((item) => {
      const [asked, learned] = [0, result.study.stages.length - 1].map((stage) => textsOf(result, stage, item));
      return learned!.map((request, at): FitItem => {
        // Of several choices, none is the text to learn.
        const stage = teacher ?? (request.kind === 'likelihood' && request.continuations.length > 1 && 'tuned');
        return stage ? { request, teacher: { stage, request: asked![at]! } } : { request };
      });
    });
    return { task, rows: rows.length };
  }

  /** Where the task has no texts to learn, the fine-tune writes them. */
  private async requestsOf(task: Task): Promise<Result> {
    const needsReplies = benchmarkOf(task).isGenerated && !isDrift(task);
    return (await this.workshop.score([this.lineage.tuned], [{ ...task, trainData: undefined }], !needsReplies)).result;
  }

  private async fromTraining(task: Task): Promise<Taken | undefined> {
    const { isGenerated } = benchmarkOf(task);
    const result = await this.requestsOf({ ...task, limit: isGenerated ? MOST_DISTILLED_ROWS : MOST_FITTED_ROWS });
    const taken = this.taken(result, promptsIn(this.before), isGenerated ? 'tuned' : undefined);
    const shared = result.tasks[0]!.items.length - taken.rows;
    if (shared > 0) {
      const rows = taken.rows > 0 ? count(shared, 'row') : 'all rows';
      this.workshop.listener.onNotice(`The fit leaves out ${rows} of ${task.data}, whose prompts are scored too.`);
    }
    return taken.rows > 0 ? taken : undefined;
  }

  private async fromEvalRows(): Promise<Taken> {
    const all: Taken = { task: [], rows: 0 };
    for (const task of this.choosing.learned.flatMap(({ tasks }) => tasks)) {
      const { length } = this.before.tasks[namesOf(this.before.study.tasks).indexOf(task.name)]!.items;
      const limit = task.limit! + Math.min(MOST_DISTILLED_ROWS, Math.floor(length / 3));
      const asking = task.benchmark === 'assistant_loss' && { benchmark: 'question_answer', maxTokens: REPLY_TOKENS };
      const { task: fitItems, rows } = this.taken(
        await this.requestsOf({ ...task, limit, ...asking }),
        this.used,
        'tuned',
      );
      all.task.push(...fitItems);
      all.rows += rows;
    }
    return all;
  }
}
