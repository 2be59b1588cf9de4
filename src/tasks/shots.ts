/** Picks each item's shots, and fetches no more of the pool than they need. An item is never among its own shots. */
import type { Example } from '../benchmarks/benchmark';
import { benchmarkOf, shotsOf } from '../benchmarks/benchmarks';
import { InputError } from '../common/errors';
import { range } from '../common/numbers';
import { count } from '../common/words';
import type { Study, Task } from '../study/study';
import { isScorable, type DataSet, type Scorable } from './data';
import { PythonRandom } from './python-random';

const HARNESS_SEED = 1234;

/** The first `shots` of the candidates that may serve the item, or all that may if they are fewer. */
function shotsAmong(candidates: readonly Example[], item: Example, shots: number): Example[] {
  const chosen: Example[] = [];
  for (const candidate of candidates) {
    if (chosen.length === shots) break;
    const isItem = candidate.solved.prompt === item.solved.prompt && candidate.solved.answer === item.solved.answer;
    if (!isItem && candidate.subject === item.subject) chosen.push(candidate);
  }
  return chosen;
}

function tooFew({ stamp }: DataSet, shots: number, rows: number, subject?: string): never {
  throw new InputError(
    `${stamp.name}: the task takes ${count(shots, 'shot')} besides the item itself, and there ` +
      `${rows === 1 ? 'is' : 'are'} only ${count(rows, 'row')}${subject ? ` on ${subject}` : ''} to take them from. ` +
      'Lower "shots", or give "shotData" more rows.',
  );
}

async function firstShots(items: readonly Scorable[], pool: DataSet, shots: number): Promise<Example[][]> {
  // A subject's rows may lie anywhere, so the search widens until every item is served.
  for (let rows = shots + 1; ; rows *= 8) {
    const entries = await pool.read(range(Math.min(rows, pool.stamp.rows)));
    const candidates = entries.filter(isScorable).map(({ example }) => example);
    const chosen = items.map(({ example }) => shotsAmong(candidates, example, shots));
    const short = chosen.findIndex(({ length }) => length < shots);
    if (short < 0) return chosen;
    if (rows >= pool.stamp.rows) tooFew(pool, shots, chosen[short]!.length, items[short]!.example.subject);
  }
}

async function drawnShots(
  items: readonly Scorable[],
  pool: DataSet,
  shots: number,
  spare: number,
): Promise<Example[][]> {
  const { rows } = pool.stamp;
  if (shots + spare > rows) tooFew(pool, shots, rows - spare);
  // In the harness, one generator serves a whole task. So the rows outside the sample must draw too.
  const random = new PythonRandom(HARNESS_SEED);
  const draws = range(items.at(-1)!.position + 1).map(() => random.sample(rows, shots + spare));
  const entries = await pool.read([...new Set(items.flatMap(({ position }) => draws[position]!))]);
  const examples = new Map(entries.filter(isScorable).map(({ position, example }) => [position, example]));
  return items.map(({ position, example }) => {
    const candidates = draws[position]!.flatMap((drawn) => examples.get(drawn) ?? []);
    return shotsAmong(candidates, example, shots);
  });
}

/** `items` are in the order of their rows in `data`. */
export async function shotsFor(
  items: readonly Scorable[],
  task: Task,
  study: Study,
  data: DataSet,
  pool = data,
): Promise<Example[][]> {
  const shots = shotsOf(task);
  if (shots === 0) return items.map(() => []);
  const draw =
    benchmarkOf(task).shotDraw?.(task.language) ?? (pool.stamp.sha256 === data.stamp.sha256 ? 'spare' : 'exact');
  if (study.shotOrder !== 'harness' || draw === 'first') return firstShots(items, pool, shots);
  return drawnShots(items, pool, shots, draw === 'spare' ? 1 : 0);
}
