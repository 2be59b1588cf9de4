/** Fetches each item's shots, and no more of the pool than they need. */
import type { Example, ShotDraw } from '../benchmarks/benchmark';
import { InputError } from '../common/errors';
import { range } from '../common/numbers';
import { count } from '../common/words';
import type { DataSet } from './data';
import { PythonRandom } from './python-random';

const HARNESS_SEED = 1234;

/** The first `shots` of the candidates that may serve the item, or all that may. */
function shotsAmong(candidates: readonly Example[], item: Example, shots: number): Example[] {
  const chosen: Example[] = [];
  for (const candidate of candidates) {
    if (chosen.length === shots) break;
    const isItem = candidate.solved.prompt === item.solved.prompt && candidate.solved.answer === item.solved.answer;
    if (!isItem && candidate.subject === item.subject) chosen.push(candidate);
  }
  return chosen;
}

/**
 * The rows of the pool that the harness draws for the items at `positions`, which ascend. One generator serves a whole
 * task, so the items that a sample leaves out draw too, and an item's shots do not depend on the sample.
 */
function harnessDraws(positions: readonly number[], poolSize: number, count: number): number[][] {
  const random = new PythonRandom(HARNESS_SEED);
  const draws = range(positions.at(-1)! + 1).map(() => random.sample(poolSize, count));
  return positions.map((position) => draws[position]!);
}

export interface Placed {
  position: number;
  example: Example;
}

function tooFew({ stamp }: DataSet, shots: number, rows: number, subject?: string): never {
  throw new InputError(
    `${stamp.name}: the task takes ${count(shots, 'shot')} besides the item itself, and there ` +
      `${rows === 1 ? 'is' : 'are'} only ${count(rows, 'row')}${subject ? ` on ${subject}` : ''} to take them from. ` +
      'Lower "shots", or give "shotData" more rows.',
  );
}

async function examplesAt(pool: DataSet, positions: readonly number[]): Promise<Map<number, Example>> {
  const entries = await pool.read(positions);
  return new Map(entries.flatMap((entry) => ('example' in entry ? [[entry.position, entry.example]] : [])));
}

async function firstShots(items: readonly Placed[], pool: DataSet, shots: number): Promise<Example[][]> {
  // A subject's rows may lie anywhere, so the search widens until every item is served.
  for (let rows = shots + 1; ; rows *= 8) {
    const candidates = [...(await examplesAt(pool, range(Math.min(rows, pool.stamp.rows)))).values()];
    const chosen = items.map(({ example }) => shotsAmong(candidates, example, shots));
    const short = chosen.findIndex(({ length }) => length < shots);
    if (short < 0) return chosen;
    if (rows >= pool.stamp.rows) tooFew(pool, shots, chosen[short]!.length, items[short]!.example.subject);
  }
}

export async function shotsFor(
  items: readonly Placed[],
  pool: DataSet,
  shots: number,
  draw: ShotDraw,
): Promise<Example[][]> {
  if (shots === 0) return items.map(() => []);
  if (draw === 'first') return firstShots(items, pool, shots);
  const spare = draw === 'spare' ? 1 : 0;
  if (shots + spare > pool.stamp.rows) tooFew(pool, shots, pool.stamp.rows - spare);
  const positions = items.map(({ position }) => position);
  const draws = harnessDraws(positions, pool.stamp.rows, shots + spare);
  const examples = await examplesAt(pool, [...new Set(draws.flat())]);
  return items.map(({ example }, item) => {
    const drawn = draws[item]!.flatMap((position) => examples.get(position) ?? []);
    return shotsAmong(drawn, example, shots);
  });
}
