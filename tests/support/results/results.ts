/** Results made of given item scores, and results made in this process. */
import { nodePlatform } from '../../../src/cli/node-platform';
import { BENCHMARK_NAMES } from '../../../src/benchmarks/benchmarks';
import { diskFile } from '../../../src/data/disk-node';
import { answered } from '../../../src/imports/answers';
import { bareResult } from '../../../src/result/bare-result';
import { importFiles } from '../../../src/imports/files';
import { scramble } from '../../../src/common/numbers';
import { evaluate } from '../../../src/run/evaluate';
import { reportOf } from '../../../src/report/report-of';
import { checkStudy } from '../../../src/study/parse';
import { ROOT, scratch } from '../paths';

export function seeded(seed: number) {
  let counter = scramble(seed + 1);
  return () => scramble(counter++) / 2 ** 32;
}

/**
 * `scores` is by task, stage and item, each a score or a strict and a lenient one; `learned` has each stage's task
 * numbers. Task n is named tn and stage n sn.
 */
export function scoredResult(scores: (number | number[])[][][], learned: number[][], { images = 0, names = [] } = {}) {
  const taskName = (task: number) => names[task] ?? `t${task}`;
  return bareResult({
    stages: learned.map((own, stage) => ({ name: names[stage] ?? `s${stage}`, learned: own.map(taskName), files: [] })),
    tasks: scores.map((byStage, task) => ({
      name: taskName(task),
      isPerplexity: false,
      totals: [],
      items: {
        preambles: [''],
        items: byStage[0].map((_, item) => ({
          id: String(item),
          preamble: 0,
          requests: [],
          target: { kind: 'logged', answers: [] },
          image: images ? String(Math.floor(item / images)) : undefined,
        })),
        responses: byStage.map((own, stage) =>
          own.map((given) => {
            const [score, lenient] = typeof given === 'number' ? [given] : given;
            return [{ kind: 'logged', score, lenient, text: names[stage] }];
          }),
        ),
      },
    })),
    reading: [],
    notices: [],
  });
}

export async function imported(paths: string[], isOrdered = true, answers = {}) {
  const files = await Promise.all(paths.map((path) => diskFile(path, path)));
  const result = await answered(await importFiles(files, isOrdered), answers);
  return { result, ...reportOf(result) };
}

export async function ranHere(study: object, change: object = {}, cache = scratch()) {
  const platform = { ...(await nodePlatform({ folder: ROOT, cache, device: 'native' })), ...change };
  let plan;
  const onStart = async (planned) => void (plan = planned);
  const result = await evaluate(checkStudy(study, 'study', BENCHMARK_NAMES), platform, { onStart });
  return { plan, result, ...reportOf(result) };
}

export const HOSTILE = ['<script>x()</script>', '=1+1', '[50% a_b\\c|$&#'];

/** Its stages, tasks and answers all have those names. */
export function hostileResult() {
  const right = (percent: number) => Array.from({ length: 100 }, (_, item) => (item < percent ? 100 : 0));
  return scoredResult(
    [
      [80, 85, 55],
      [40, 60, 50],
      [15, 20, 90],
    ].map((column) => column.map(right)),
    [[0], [1], [2]],
    { names: HOSTILE },
  );
}
