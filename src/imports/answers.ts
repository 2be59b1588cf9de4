/** Applies the answers to a file's questions, as the command line and the library give them. */
import { InputError, located } from '../common/errors';
import type { TableChoices } from '../result/reading';
import { isAllImported, type Result } from '../result/result';
import { revised } from '../result/revision';
import { checkSettled } from './questions';
import { reread } from './tables/tables';

export interface Answers {
  /** What the rows of a table are. */
  rows?: 'stages' | 'tasks';
  /** What a table's scores up to 1 are. */
  scale?: 'fractions' | 'points';
  /** The stages' names, in the order of training. */
  order?: string[];
  learned?: [stage: string, tasks: string[]][];
  lowerIsBetter?: string[];
  higherIsBetter?: string[];
}

function inOrder(result: Result, names: readonly string[]): Result {
  const { stages } = result.study;
  const positions = names.map((name) => stages.findIndex((stage) => stage.name === name));
  if (!isAllImported(result.provenance) || stages.some(({ after }) => after)) {
    throw new InputError('only one sequence of imported stages can be put in order. Edit the study instead.');
  }
  if (positions.includes(-1) || new Set(positions).size !== stages.length || names.length !== stages.length) {
    throw new InputError(`name each of the stages once: ${stages.map(({ name }) => name).join(',')}.`);
  }
  return revised(result, { order: positions });
}

/** It throws `OpenQuestions` if any are left. */
export async function answered(read: Result, answers: Answers): Promise<Result> {
  const { rows, scale, order, learned, lowerIsBetter, higherIsBetter } = answers;
  const table: TableChoices = { ...(rows && { rows }), ...(scale && { scale }) };
  const steps: [flag: string, given: unknown, apply: (result: Result) => Result][] = [
    [rows ? '--rows' : '--scale', rows ?? scale, (result) => reread(result, { table })],
    ['--order', order, (result) => inOrder(result, order!)],
    ['--lower-is-better', lowerIsBetter, (result) => revised(result, { lowerIsBetter })],
    ['--higher-is-better', higherIsBetter, (result) => revised(result, { higherIsBetter })],
    ['--learned', learned, (result) => revised(result, { learned })],
  ];
  let result = read;
  for (const [flag, given, apply] of steps) if (given) result = await located(flag, async () => apply(result));
  return checkSettled(result);
}
