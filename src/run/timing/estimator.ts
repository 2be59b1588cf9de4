/** How far a run is, and how long it will still take: the prices of what is left, at the pace of what is done. */
import { range, sum } from '../../common/numbers';
import type { Schedule } from '../schedule';
import type { Paces } from './paces';
import type { Prices } from './prices';

/** A pace is trusted as much as the one before it once it rests on so many seconds. */
const TRUST_SECONDS = 2;

interface Tally {
  price: number;
  seconds: number;
}

type Priced = Pick<Prices, 'isMeasured' | 'ofStart' | 'ofLoad' | 'ofDistance' | 'paceKey'>;

const totalOf = (tallies: readonly Tally[]): Tally => ({
  price: sum(tallies.map(({ price }) => price)),
  seconds: sum(tallies.map(({ seconds }) => seconds)),
});

/** Seconds for a unit of price. With no `prior` and nothing done, it is NaN. */
function paceOf({ price, seconds }: Tally, prior?: number): number {
  return prior === undefined ? seconds / price : (seconds + TRUST_SECONDS) / (price + TRUST_SECONDS / prior);
}

export class Estimator {
  private readonly left: number[][];
  private readonly done: Tally[];
  private readonly loading: Tally = { price: 0, seconds: 0 };
  private readonly byKey = new Map<string, Tally>();
  private readonly loadPrices: (number | undefined)[] = [];
  private readonly distancePrice: number;
  private finishedPrice = 0;
  private loaded?: { stage: number; isWarm: boolean };

  /** `left` has the prices by stage and task. */
  constructor(
    private readonly prices: Priced,
    left: readonly (readonly number[])[],
  ) {
    this.left = left.map((row) => [...row]);
    this.done = left[0]!.map(() => ({ price: 0, seconds: 0 }));
    this.distancePrice = sum(range(left.length).map((stage) => prices.ofDistance(stage)));
  }

  static of(schedule: Schedule): Estimator {
    return new Estimator(
      schedule.prices,
      schedule.batches.map((_, stage) => schedule.pricesAt(stage)),
    );
  }

  setLeft(stage: number, prices: readonly number[]): void {
    this.left[stage] = [...prices];
  }

  recordLoad(stage: number, seconds: number): void {
    const start = this.loading.price === 0 ? this.prices.ofStart : 0;
    this.tally(this.prices.paceKey(stage, 'load'), this.loadPrice(stage) + start, seconds, this.loading);
    this.loaded = { stage, isWarm: false };
  }

  recordUnload(): void {
    this.loaded = undefined;
  }

  recordWork(stage: number, task: number, price: number, seconds: number): void {
    this.left[stage]![task] = Math.max(0, this.left[stage]![task]! - price);
    this.finishedPrice += price;
    if (this.loaded?.isWarm === false) {
      // An engine's first step also warms the device and opens the tower, so what it takes beyond its price is loading.
      const surplus = Math.max(0, seconds - price * this.paceAt(task)) || 0;
      this.tally(this.prices.paceKey(stage, 'load'), 0, surplus, this.loading);
      this.loaded.isWarm = true;
    } else {
      this.tally(this.prices.paceKey(stage, task), price, seconds, this.done[task]!);
    }
  }

  /** It only serves later runs, since all scores are in by then. */
  recordDistance(stage: number, seconds: number): void {
    this.tally(this.prices.paceKey(stage, 'distance'), this.prices.ofDistance(stage), seconds);
  }

  get share(): number {
    return this.finishedPrice === 0 ? 0 : this.finishedPrice / (this.finishedPrice + sum(this.left.map(sum)));
  }

  /** Null while the device is unmeasured and no work was timed. */
  get secondsLeft(): number | null {
    const toLoad = range(this.left.length).filter(
      (stage) => stage !== this.loaded?.stage && sum(this.left[stage]!) > 0,
    );
    const start = this.loading.price === 0 && toLoad.length > 0 ? this.prices.ofStart : 0;
    const loads = start + sum(toLoad.map((stage) => this.loadPrice(stage))) + this.distancePrice;
    const paces = this.done.map((_, task) => this.paceAt(task));
    const scoring = sum(this.left.map((row) => sum(row.map((price, task) => price * paces[task]!))));
    const seconds = scoring + loads * this.loadPace;
    return Number.isFinite(seconds) ? seconds : null;
  }

  /** NaN where `secondsLeft` is null. */
  secondsAt(stage: number): { loading: number; scoring: number } {
    return {
      loading: this.loadPrice(stage) * this.loadPace,
      scoring: sum(this.left[stage]!.map((price, task) => price * this.paceAt(task))),
    };
  }

  /** By how much the prices were off. A short stretch of work says little, and stays near 1. */
  get corrections(): Paces {
    return Object.fromEntries(Array.from(this.byKey, ([key, tally]) => [key, paceOf(tally, 1)]));
  }

  private get prior(): number | undefined {
    return this.prices.isMeasured ? 1 : undefined;
  }

  private get loadPace(): number {
    return paceOf(this.loading, this.prior);
  }

  /** A task starts from the pace of all, and moves to its own. */
  private paceAt(task: number): number {
    return paceOf(this.done[task]!, paceOf(totalOf(this.done), this.prior));
  }

  private loadPrice(stage: number): number {
    return (this.loadPrices[stage] ??= this.prices.ofLoad(stage));
  }

  /** Under `key` for later runs, and in `ofThisRun` for the time left. */
  private tally(key: string, price: number, seconds: number, ...ofThisRun: Tally[]): void {
    if (!this.byKey.has(key)) this.byKey.set(key, { price: 0, seconds: 0 });
    for (const one of [this.byKey.get(key)!, ...ofThisRun]) {
      one.price += price;
      one.seconds += seconds;
    }
  }
}
