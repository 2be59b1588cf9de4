/**
 * Cuts a plan's missing work into batches, each with its cost. A forecast adds them up, and a run works through them.
 *
 * An engine sorts a batch alphabetically and finishes short answers first, so half a batch is no random sample. A task
 * therefore runs in parts, cut from the order in which a rising limit draws its items. At the end of each part the
 * finished items are a random sample, and the same one at every stage.
 */
import { range, sum } from '../common/numbers';
import { FIRST_ITEMS } from '../report/checkup/early';
import type { Request } from '../requests/requests';
import { isAbility, isCheckup } from '../study/study';
import { isAnswered, type Plan } from './plan';
import { isAsked } from './stages/source';
import type { Costs } from './timing/costs';
import { ImageEncodings, probeWorkOf, workOf, type WorkItem } from './timing/workload';

/** Large enough that shared shots are seldom computed again, and small enough to tokenize without a long pause. */
const BATCH = { requests: 512, characters: 1e6 };
/** The first part is a tenth of the items, within these bounds. */
const FIRST_PART = { share: 0.1, least: 8, most: 200 };
/** No cut comes after this share of the items, since its estimate would hardly be early. */
const LATEST_CUT = 0.6;
/** A run of this many tokens counts as long. Seconds would not do, since the device may be unmeasured. */
const LONG_RUN_TOKENS = 60_000;
/** The share that cutting tasks into parts may add to the cost of a run. */
const ALLOWANCE = { short: 0.005, long: 0.03 };
/** A task that is not cut still runs in the first round, if it is at most this share of a stage's work. */
const SMALL_TASK = 0.1;

export interface Batch {
  task: number;
  items: WorkItem[];
  cost: number;
  /** Once this batch is done, the task's finished items are a random sample. */
  endsPart: boolean;
  /** It belongs to the first round. */
  isEarly: boolean;
}

function batchesOf(items: readonly WorkItem[]): WorkItem[][] {
  const batches: WorkItem[][] = [];
  let [requests, characters] = [Infinity, 0];
  for (const item of items) {
    if (requests >= BATCH.requests || characters >= BATCH.characters) {
      batches.push([]);
      [requests, characters] = [0, 0];
    }
    batches.at(-1)!.push(item);
    requests += item.keys.length;
    for (const one of item.requests)
      characters += 'text' in one ? one.text.length : item.stemLength + one.context.length;
  }
  return batches;
}

/** The items of each part. Within a part they are in file order, where neighbours share their shots or their image. */
export function partsOf(order: readonly number[], cuts: readonly number[]): number[][] {
  return [0, ...cuts].map((start, part) => order.slice(start, cuts[part]).sort((a, b) => a - b));
}

/** Each cut doubles the sample, so each narrows the interval by the same factor. */
function possibleCuts(items: number): number[] {
  const cuts: number[] = [];
  const first = Math.min(FIRST_PART.most, Math.max(FIRST_PART.least, Math.round(items * FIRST_PART.share)));
  for (let cut = first; cut <= items * LATEST_CUT; cut *= 2) cuts.push(cut);
  return cuts;
}

/**
 * Returns, for each task, after how many items each part ends. The cuts add at most the share `allowance` to the cost of
 * all tasks. Every task gets its first cut before any gets its second, and the cheapest cuts come first.
 */
export function chooseCuts(
  itemCounts: readonly number[],
  costOf: (task: number, cuts: readonly number[]) => number,
  allowance: number,
): number[][] {
  const chosen = itemCounts.map((): number[] => []);
  const costs = itemCounts.map((_, task) => costOf(task, []));
  let spare = allowance * sum(costs);
  let open = itemCounts.map((items, task) => ({ task, possible: possibleCuts(items) }));
  for (let count = 1; open.length > 0; count++) {
    const offers = open
      .filter(({ possible }) => possible.length >= count)
      .map((one) => ({ ...one, extra: costOf(one.task, one.possible.slice(0, count)) - costs[one.task]! }))
      .sort((a, b) => a.extra - b.extra);
    open = [];
    for (const { task, possible, extra } of offers) {
      if (extra > spare) break;
      spare -= extra;
      costs[task]! += extra;
      chosen[task] = possible.slice(0, count);
      open.push({ task, possible });
    }
  }
  return chosen;
}

export class Schedule {
  /** By stage, in the order of the tasks. */
  private readonly batches: Batch[][];
  private readonly encodings: ImageEncodings;
  private readonly cuts: number[][];
  private readonly hasEarlyPart: boolean[];

  constructor(
    private readonly plan: Plan,
    readonly costs: Costs,
  ) {
    const { stages, tasks } = plan;
    const working = range(stages.length).filter((stage) => stages[stage]!.itemsLeft > 0);
    // The cuts are chosen for one stage and used for all, so that every stage gets the same samples.
    const typical = working.at(-1);
    const costOf = (task: number, cuts: readonly number[]): number => {
      if (typical === undefined) return 0;
      const batches = this.partsLeft(typical, task, cuts).flatMap(batchesOf);
      return sum(batches.map((batch) => costs.ofBatch(typical, task, batch)));
    };
    const tokensAt = (stage: number): number =>
      sum(tasks.map((_, task) => costs.workloadOf(stage, task, this.partsLeft(stage, task, []).flat()).tokens));
    const isLong = typical !== undefined && tokensAt(typical) * working.length >= LONG_RUN_TOKENS;
    const itemCounts = tasks.map(({ items }) => items.length);
    if (isCheckup(plan.study)) {
      this.cuts = itemCounts.map((items) => (items > FIRST_ITEMS ? [FIRST_ITEMS] : []));
      this.hasEarlyPart = tasks.map(() => true);
    } else {
      this.cuts = chooseCuts(itemCounts, costOf, isLong ? ALLOWANCE.long : ALLOWANCE.short);
      const uncut = tasks.map((_, task) => costOf(task, []));
      const isSmall = (task: number): boolean => uncut[task]! <= SMALL_TASK * sum(uncut);
      this.hasEarlyPart = this.cuts.map((own, task) => isLong && (own.length > 0 || isSmall(task)));
    }

    this.encodings = new ImageEncodings(stages);
    for (const stage of stages.keys()) this.markEncodedImages(stage);
    this.batches = stages.map(({ isRepeat }, stage) => (isRepeat ? [] : this.batchesLeft(stage)));
  }

  /** Call this after more of a stage's responses were found or computed. */
  renew(stage: number): void {
    this.markEncodedImages(stage);
    this.batches[stage] = this.batchesLeft(stage);
  }

  /** By task. */
  costsAt(stage: number): number[] {
    return this.plan.tasks.map((_, task) => sum(this.batchesAt(stage, task).map(({ cost }) => cost)));
  }

  /** By stage and task. */
  costsLeft(): number[][] {
    return this.batches.map((_, stage) => this.costsAt(stage));
  }

  /** Each round lists the groups of batches that an engine gets at once. */
  roundsAt(stage: number): [first: Batch[][], second: Batch[][]] {
    const groupsOf = (isEarly: boolean): Batch[][] =>
      this.grouped(
        stage,
        this.batches[stage]!.filter((batch) => batch.isEarly === isEarly),
      );
    return [groupsOf(true), groupsOf(false)];
  }

  hasWork(stage: number): boolean {
    return this.batches[stage]!.length > 0;
  }

  hasEarlyWork(stage: number): boolean {
    return this.batches[stage]!.some(({ isEarly }) => isEarly);
  }

  /** The requests of these batches that have no response yet, by key. */
  missingRequests(stage: number, task: number, batches = this.batchesAt(stage, task)): Map<string, Request> {
    const planned = this.plan.stages[stage]!;
    const { requests, probes } = planned.tasks[task]!;
    const keys = batches.flatMap(({ items }) => items.flatMap((item) => item.keys));
    const missing = keys.filter((key) => !isAnswered(planned, key));
    return new Map(missing.map((key) => [key, requests.get(key) ?? probes!.requests.get(key)!]));
  }

  /**
   * Generation ends with many passes that feed only its longest answers. An everyday ability has so few items that
   * most of its passes would be of that kind, so the abilities run together. A server batches by itself.
   */
  private grouped(stage: number, batches: readonly Batch[]): Batch[][] {
    const { study, stages, tasks } = this.plan;
    const mayJoin = ({ task }: Batch): boolean =>
      stages[stage]!.kind !== 'server' && isAbility(study.tasks[task]!) && !tasks[task]!.images;
    const groups: Batch[][] = [];
    for (const batch of batches) {
      const last = groups.at(-1);
      const fits = (all: Batch[]): boolean =>
        all.every(mayJoin) && sum(all.map(({ items }) => items.length)) <= BATCH.requests;
      // A task's parts stay apart, since each ends with an estimate.
      if (last && last.at(-1)!.task !== batch.task && fits([...last, batch])) last.push(batch);
      else groups.push([batch]);
    }
    return groups;
  }

  private batchesAt(stage: number, task: number): Batch[] {
    return this.batches[stage]!.filter((batch) => batch.task === task);
  }

  private isLeft(stage: number, { keys }: WorkItem): boolean {
    return keys.some((key) => !isAnswered(this.plan.stages[stage]!, key));
  }

  private partsLeft(stage: number, task: number, cuts: readonly number[]): WorkItem[][] {
    const own = this.plan.stages[stage]!.tasks[task]!;
    const work = workOf(own);
    return partsOf(own.order, cuts).map((part) => part.map((at) => work[at]!).filter((one) => this.isLeft(stage, one)));
  }

  private markEncodedImages(stage: number): void {
    const work = this.plan.stages[stage]!.tasks.flatMap((task) => (task.images ? workOf(task) : []));
    for (const item of work) if (!this.isLeft(stage, item)) this.encodings.markEncoded(stage, item);
  }

  private batchesLeft(stage: number): Batch[] {
    if (!isAsked(this.plan.stages[stage]!)) return [];
    return this.plan.tasks.flatMap((prepared, task) => {
      const unseenIn = this.encodings.counterFor(stage, task);
      const probes = stage === 0 ? probeWorkOf(prepared).filter((item) => this.isLeft(stage, item)) : [];
      return [...this.partsLeft(stage, task, this.cuts[task]!), probes].flatMap((part, place) =>
        batchesOf(part).map((items, index, all) => ({
          task,
          items,
          cost: this.costs.ofBatch(stage, task, items, unseenIn(items)),
          endsPart: index === all.length - 1,
          isEarly: place === 0 && this.hasEarlyPart[task]!,
        })),
      );
    });
  }
}
