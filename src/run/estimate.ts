/** How far a run is, and how long it will still take. */
import { mean, sum } from '../numbers';
import { commonPrefixLength } from '../prefix';
import { imageIn, isSplit, type Request } from '../requests/requests';

const CHARACTERS_A_TOKEN = 4;
/** In prompt tokens. A pass makes only one token of each answer, and runs the head for every one. */
const GENERATED_TOKEN_COST = 4;
/** Most answers end at a stop string, well before their cap. */
const SHARE_OF_CAP = 0.5;
/** In prompt tokens. SmolVLM's tower does as much arithmetic for one tile as its decoder for about so many. */
const TILE_COST = 1000;
/** What the usual processor settings make of a photograph. */
const TILES_OF_SPLIT_IMAGE = 13;

function ownCost(request: Request): number {
  switch (request.kind) {
    case 'document':
    case 'embedding':
      return request.text.length;
    case 'likelihood':
      return request.continuations.join('').length;
    case 'generation':
      return request.maxTokens * SHARE_OF_CAP * GENERATED_TOKEN_COST * CHARACTERS_A_TOKEN;
  }
}

function tilesIn(requests: readonly Request[]): number {
  const tiles = new Map<string, number>();
  for (const request of requests) {
    const image = imageIn(request);
    if (image) tiles.set(`${isSplit(request)} ${image}`, isSplit(request) ? TILES_OF_SPLIT_IMAGE : 1);
  }
  return sum(tiles.values());
}

/** Characters stand in for tokens, which are not known before a stage is loaded. A shared prefix or image counts once. */
export function costOf(requests: readonly Request[]): number {
  // What follows one image is not shared with what follows another.
  const contexts = requests
    .flatMap((request) => ('context' in request ? (imageIn(request) ?? '') + request.context : []))
    .sort();
  return (
    sum(requests.map(ownCost)) +
    tilesIn(requests) * TILE_COST * CHARACTERS_A_TOKEN +
    sum(contexts.map((context, index) => context.length - commonPrefixLength(contexts[index - 1] ?? '', context)))
  );
}

interface Work {
  cost: number;
  seconds: number;
}

export class Estimator {
  private readonly left: number[][];
  private readonly done: Work[];
  /** Without the stage that ran first, which also encodes the images and warms the device. */
  private readonly settled: Work[];
  private readonly loadSeconds: number[] = [];
  private readonly loaded = new Set<number>();

  /** `costs` is by stage and task. */
  constructor(costs: readonly (readonly number[])[]) {
    this.left = costs.map((row) => [...row]);
    this.done = costs[0]!.map(() => ({ cost: 0, seconds: 0 }));
    this.settled = structuredClone(this.done);
  }

  setLeft(stage: number, task: number, cost: number): void {
    this.left[stage]![task] = cost;
  }

  recordLoad(stage: number, seconds: number): void {
    this.loaded.add(stage);
    this.loadSeconds.push(seconds);
  }

  recordWork(stage: number, task: number, cost: number, seconds: number): void {
    this.setLeft(stage, task, Math.max(0, this.left[stage]![task]! - cost));
    for (const tally of this.loaded.size > 1 ? [this.done, this.settled] : [this.done]) {
      tally[task]!.cost += cost;
      tally[task]!.seconds += seconds;
    }
  }

  get share(): number {
    const done = sum(this.done.map(({ cost }) => cost));
    return done === 0 ? 0 : done / (done + sum(this.left.flat()));
  }

  /** Null until some work was timed. A task's own pace is used once it is known, since languages differ in tokens. */
  get secondsLeft(): number | null {
    const overall = sum(this.done.map(({ seconds }) => seconds)) / sum(this.done.map(({ cost }) => cost));
    if (!Number.isFinite(overall)) return null;
    const paces = this.done
      .map((work, task) => (this.settled[task]!.cost >= work.cost / 4 ? this.settled[task]! : work))
      .map(({ cost, seconds }) => (cost > 0 ? seconds / cost : overall));
    const loads = this.left.filter((row, stage) => !this.loaded.has(stage) && sum(row) > 0).length;
    return (
      sum(this.left.flatMap((row) => row.map((cost, task) => cost * paces[task]!))) + loads * mean(this.loadSeconds)
    );
  }
}
