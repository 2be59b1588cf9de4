/**
 * The order of a task's items. An engine takes a batch alphabetically and finishes short answers first, so half a
 * batch is no fair sample. A task therefore runs in parts, cut from the order in which a rising limit draws its items:
 * at the end of each part, the finished items are a random sample, and the same one at every stage.
 */
import { sum } from '../common/numbers';
import type { Piece } from './timing/workload';

/** An engine tokenises a batch before its first pass, and computes shared shots once for each batch. */
const BATCH_REQUESTS = 512;
const BATCH_CHARACTERS = 1e6;
/** The first part is a tenth of the items, within these bounds. */
const FIRST_PART = { share: 0.1, least: 8, most: 200 };
/** An estimate that comes later than this is hardly early. */
const LATEST_CUT = 0.6;

function lengthOf({ requests, stemLength }: Piece): number {
  return sum(
    requests.map((request) => ('text' in request ? request.text.length : stemLength + request.context.length)),
  );
}

export function batchesOf(pieces: readonly Piece[]): Piece[][] {
  const batches: Piece[][] = [];
  let [requests, characters] = [Infinity, 0];
  for (const piece of pieces) {
    if (requests >= BATCH_REQUESTS || characters >= BATCH_CHARACTERS) {
      batches.push([]);
      [requests, characters] = [0, 0];
    }
    batches.at(-1)!.push(piece);
    requests += piece.keys.length;
    characters += lengthOf(piece);
  }
  return batches;
}

/** The items of each part. Within a part they are in file order, where neighbours share their shots or their image. */
export function partsOf(order: readonly number[], cuts: readonly number[]): number[][] {
  return [0, ...cuts].map((start, part) => order.slice(start, cuts[part]).sort((a, b) => a - b));
}

/** Each doubles the sample, and so narrows the interval by as much as the one before it. */
function possibleCuts(items: number): number[] {
  const cuts: number[] = [];
  const first = Math.min(FIRST_PART.most, Math.max(FIRST_PART.least, Math.round(items * FIRST_PART.share)));
  for (let cut = first; cut <= items * LATEST_CUT; cut *= 2) cuts.push(cut);
  return cuts;
}

/**
 * By task: after how many items each part ends. The cuts add at most `allowance`, as a share, to the cost of all tasks.
 * Every task gets its first cut before any gets its second, the cheapest first.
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
