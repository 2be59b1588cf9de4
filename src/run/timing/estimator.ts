/** Estimates how long a run will still take: the cost of what is left, at the pace of what is done. */
import { range, sum } from '../../common/numbers';
import type { Costs, Paces } from './costs';

/** A measured pace counts as much as its prior once it rests on this many seconds. */
const TRUST_SECONDS = 2;

interface Tally {
  cost: number;
  seconds: number;
}

const totalOf = (tallies: readonly Tally[]): Tally => ({
  cost: sum(tallies.map(({ cost }) => cost)),
  seconds: sum(tallies.map(({ seconds }) => seconds)),
});

/** Seconds per unit of cost. With no `prior` and nothing done, it is NaN. */
function paceOf({ cost, seconds }: Tally, prior?: number): number {
  return prior === undefined ? seconds / cost : (seconds + TRUST_SECONDS) / (cost + TRUST_SECONDS / prior);
}

export class Estimator {
  private readonly left: number[][];
  private readonly done: Tally[];
  private readonly loading: Tally = { cost: 0, seconds: 0 };
  private readonly byKey = new Map<string, Tally>();
  private readonly loadCosts: (number | undefined)[] = [];
  private readonly distanceCost: number;
  private finishedCost = 0;
  private loaded?: { stage: number; isWarm: boolean };

  /** `left` has the costs by stage and task. */
  constructor(
    private readonly costs: Costs,
    left: readonly (readonly number[])[],
  ) {
    this.left = left.map((row) => [...row]);
    this.done = left[0]!.map(() => ({ cost: 0, seconds: 0 }));
    this.distanceCost = sum(range(left.length).map((stage) => costs.ofDistance(stage)));
  }

  setLeft(stage: number, costs: readonly number[]): void {
    this.left[stage] = [...costs];
  }

  recordLoad(stage: number, seconds: number): void {
    const start = this.loading.cost === 0 ? this.costs.ofStart : 0;
    this.tally(this.costs.paceKey(stage, 'load'), this.loadCost(stage) + start, seconds, this.loading);
    this.loaded = { stage, isWarm: false };
  }

  recordUnload(): void {
    this.loaded = undefined;
  }

  recordWork(stage: number, task: number, cost: number, seconds: number): void {
    this.left[stage]![task] = Math.max(0, this.left[stage]![task]! - cost);
    this.finishedCost += cost;
    if (this.loaded?.isWarm === false) {
      // The first pass also warms up the device and loads the vision tower, so its extra time counts as loading.
      const surplus = Math.max(0, seconds - cost * this.paceAt(task)) || 0;
      this.tally(this.costs.paceKey(stage, 'load'), 0, surplus, this.loading);
      this.loaded.isWarm = true;
    } else {
      this.tally(this.costs.paceKey(stage, task), cost, seconds, this.done[task]!);
    }
  }

  /** This only serves later forecasts, since all scores are in by then. */
  recordDistance(stage: number, seconds: number): void {
    this.tally(this.costs.paceKey(stage, 'distance'), this.costs.ofDistance(stage), seconds);
  }

  get share(): number {
    return this.finishedCost === 0 ? 0 : this.finishedCost / (this.finishedCost + sum(this.left.map(sum)));
  }

  /** Null while the device is unmeasured and no work was timed. */
  get secondsLeft(): number | null {
    const toLoad = range(this.left.length).filter(
      (stage) => stage !== this.loaded?.stage && sum(this.left[stage]!) > 0,
    );
    const start = this.loading.cost === 0 && toLoad.length > 0 ? this.costs.ofStart : 0;
    const loads = start + sum(toLoad.map((stage) => this.loadCost(stage))) + this.distanceCost;
    const paces = this.done.map((_, task) => this.paceAt(task));
    const scoring = sum(this.left.map((row) => sum(row.map((cost, task) => cost * paces[task]!))));
    const seconds = scoring + loads * this.loadPace;
    return Number.isFinite(seconds) ? seconds : null;
  }

  /** NaN where `secondsLeft` is null. */
  secondsAt(stage: number): { loading: number; scoring: number } {
    return {
      loading: this.loadCost(stage) * this.loadPace,
      scoring: sum(this.left[stage]!.map((cost, task) => cost * this.paceAt(task))),
    };
  }

  /** The factors by which the costs were off. A short stretch of work says little, so its factor stays near 1. */
  get corrections(): Paces {
    return Object.fromEntries(Array.from(this.byKey, ([key, tally]) => [key, paceOf(tally, 1)]));
  }

  private get prior(): number | undefined {
    return this.costs.isMeasured ? 1 : undefined;
  }

  private get loadPace(): number {
    return paceOf(this.loading, this.prior);
  }

  /** A task starts at the pace of all tasks, and moves to its own as more of it is done. */
  private paceAt(task: number): number {
    return paceOf(this.done[task]!, paceOf(totalOf(this.done), this.prior));
  }

  private loadCost(stage: number): number {
    return (this.loadCosts[stage] ??= this.costs.ofLoad(stage));
  }

  /** Adds to the tally under `key` for later forecasts, and to `ofThisRun` for the time left. */
  private tally(key: string, cost: number, seconds: number, ...ofThisRun: Tally[]): void {
    if (!this.byKey.has(key)) this.byKey.set(key, { cost: 0, seconds: 0 });
    for (const one of [this.byKey.get(key)!, ...ofThisRun]) {
      one.cost += cost;
      one.seconds += seconds;
    }
  }
}
