/** A plan's missing work as priced batches. The estimate before a run adds them up, and the run works through them. */
import { range, sum } from '../common/numbers';
import { batchesOf, chooseCuts, partsOf } from './order';
import type { Plan } from './plan';
import type { Prices } from './timing/prices';
import { Towers } from './timing/towers';
import { piecesOf, probePiecesOf, type Piece } from './timing/workload';

/** From so many tokens on a run counts as long. It is told by its size, since the device may be unmeasured. */
const LONG_RUN_TOKENS = 60_000;
/** What early estimates may add to the scoring. */
const ALLOWANCE = { short: 0.005, long: 0.03 };
/** A task that is not cut still runs in the first round, if it is at most this share of a stage's work. */
const SMALL_TASK = 0.1;

export interface Batch {
  pieces: Piece[];
  price: number;
  /** Once it is done, the task's finished items are a fair sample. */
  endsPart: boolean;
  /** It belongs to the first round. */
  isEarly: boolean;
}

export class Schedule {
  /** By stage and task. */
  readonly batches: Batch[][][];
  private readonly towers: Towers;
  /** By task: after how many items each part ends. */
  private readonly cuts: number[][];
  private readonly hasEarlyPart: boolean[];

  constructor(
    private readonly plan: Plan,
    readonly prices: Prices,
    private readonly isAnswered = (stage: number, key: string): boolean =>
      plan.stages[stage]!.stored?.responses.has(key) ?? false,
  ) {
    const { stages, tasks } = plan;
    this.towers = new Towers(stages.map(({ model }) => model));
    const working = range(stages.length).filter((stage) => stages[stage]!.itemsLeft > 0);
    // One stage stands for all, so that all are cut alike.
    const typical = working.at(-1);
    const costOf = (task: number, cuts: readonly number[]): number => {
      if (typical === undefined) return 0;
      const batches = this.cut(typical, task, cuts).flatMap((part) => batchesOf(this.left(typical, part)));
      return sum(batches.map((batch) => prices.ofBatch(typical, task, batch)));
    };
    const tokensAt = (stage: number): number =>
      sum(
        stages[stage]!.tasks.map((own, task) => prices.workloadOf(stage, task, this.left(stage, piecesOf(own))).tokens),
      );
    const isLong = typical !== undefined && tokensAt(typical) * working.length >= LONG_RUN_TOKENS;
    const itemCounts = tasks.map(({ items }) => items.length);
    const cuts = chooseCuts(itemCounts, costOf, isLong ? ALLOWANCE.long : ALLOWANCE.short);
    const costs = cuts.map((_, task) => costOf(task, []));
    this.cuts = cuts;
    this.hasEarlyPart = cuts.map((own, task) => isLong && (own.length > 0 || costs[task]! <= SMALL_TASK * sum(costs)));

    for (const stage of stages.keys()) this.settleImages(stage);
    this.batches = stages.map(({ isRepeat }, stage) =>
      tasks.map((_, task) => (isRepeat ? [] : this.cell(stage, task))),
    );
  }

  /** After more of its responses were found or made. */
  renew(stage: number): void {
    this.settleImages(stage);
    this.batches[stage] = this.plan.tasks.map((_, task) => this.cell(stage, task));
  }

  /** By task. */
  pricesAt(stage: number): number[] {
    return this.batches[stage]!.map((batches) => sum(batches.map(({ price }) => price)));
  }

  /** By task. */
  roundAt(stage: number, round: 'first' | 'second'): Batch[][] {
    return this.batches[stage]!.map((cell) => cell.filter(({ isEarly }) => isEarly === (round === 'first')));
  }

  hasWork(stage: number): boolean {
    return this.batches[stage]!.some(({ length }) => length > 0);
  }

  hasEarlyWork(stage: number): boolean {
    return this.batches[stage]!.some(([first]) => first?.isEarly);
  }

  private cut(stage: number, task: number, cuts: readonly number[]): Piece[][] {
    const own = this.plan.stages[stage]!.tasks[task]!;
    const pieces = piecesOf(own);
    return partsOf(own.order, cuts).map((items) => items.map((item) => pieces[item]!));
  }

  private isLeft(stage: number, { keys }: Piece): boolean {
    return keys.some((key) => !this.isAnswered(stage, key));
  }

  private left(stage: number, pieces: readonly Piece[]): Piece[] {
    return this.plan.stages[stage]!.model ? pieces.filter((piece) => this.isLeft(stage, piece)) : [];
  }

  private settleImages(stage: number): void {
    const pieces = this.plan.stages[stage]!.tasks.flatMap((task) => (task.images ? piecesOf(task) : []));
    this.towers.settle(
      stage,
      pieces.filter((piece) => !this.isLeft(stage, piece)),
    );
  }

  private cell(stage: number, task: number): Batch[] {
    const tilesIn = this.towers.counterFor(stage, task);
    const parts = [
      ...this.cut(stage, task, this.cuts[task]!),
      stage === 0 ? probePiecesOf(this.plan.tasks[task]!) : [],
    ];
    return parts.flatMap((part, place) =>
      batchesOf(this.left(stage, part)).map((pieces, index, all) => ({
        pieces,
        price: this.prices.ofBatch(stage, task, pieces, tilesIn(pieces)),
        endsPart: index === all.length - 1,
        isEarly: place === 0 && this.hasEarlyPart[task]!,
      })),
    );
  }
}
