/** `ebbline score`: a study of one task, whose stages are predictions files. */
import { BENCHMARK_NAMES, BENCHMARKS } from '../benchmarks/benchmarks';
import { InputError, suggest } from '../common/errors';
import { letters } from '../tasks/guess-task';
import { stageNames } from '../study/naming';
import { checkStudy } from '../study/parse';
import type { OutputOptions } from './output';
import { runStudy } from './run';

export interface ScoreOptions extends OutputOptions {
  benchmark: string;
  annotations: string;
  questions?: string;
  scorer?: string;
  split?: string;
}

export async function scoreCommand(paths: string[], options: ScoreOptions): Promise<void> {
  const { annotations: data, questions, scorer, split } = options;
  const known = BENCHMARK_NAMES.filter((name) => BENCHMARKS[name]!.isGenerated);
  const benchmark = known.find((name) => letters(name) === letters(options.benchmark));
  if (!benchmark) {
    throw new InputError(
      `--benchmark: "${options.benchmark}" is no benchmark of written answers. ${suggest(options.benchmark, known)}`,
    );
  }
  const stages = stageNames(paths).map((name, stage) => ({
    name,
    outputs: { [benchmark]: paths[stage] },
    learned: stage === 0 ? [benchmark] : [],
  }));
  const study = checkStudy(
    { stages, tasks: [{ name: benchmark, benchmark, data, questions, scorer, split }] },
    'ebbline score',
    BENCHMARK_NAMES,
  );
  await runStudy({ study, root: process.cwd() }, options);
}
