/** Which pairs of stages a report passes judgement on: for each sequence and task, what was gained and what was lost. */
import { sequencesOf } from '../../study/sequences';
import { isPerplexity, languageOf } from '../../study/study';
import { isComparable } from '../comparable';
import { peakCandidates } from '../../metrics/continual';
import { matrixOf, type Report } from '../report';

export interface Pair {
  task: number;
  from: number;
  to: number;
}

export interface Question extends Pair {
  /**
   * First against last; before against after learning; the stage that learned the task, or any possible peak, against
   * the last; or one against the next.
   */
  role: 'ends' | 'learning' | 'retention' | 'peak' | 'step';
  /** Whether some stage after `from` was trained on the task. */
  wasTrained: boolean;
  /** Not while the task is first being learned; and in a language transfer, only for source-language perplexity. */
  mayBeForgetting: boolean;
}

export const keyOf = ({ task, from, to }: Pair): string => `${task} ${from} ${to}`;

function questionsAlong(report: Report, sequence: readonly number[], task: number): Question[] {
  const { stages, tasks, transfer, peak } = report.study;
  const entry = tasks[task]!;
  const scored = sequence.filter((stage) => report.scores[stage]![task] !== null);
  const last = scored.at(-1);
  if (last === undefined) return [];
  const learners = sequence.filter((stage) => stages[stage]!.learned.includes(entry.name));
  const ask = (role: Question['role'], from: number | undefined, to: number | undefined): Question[] => {
    if (from === undefined || to === undefined || from >= to || !isComparable(report, from, to, task)) return [];
    const wasTrained = learners.some((stage) => stage > from && stage <= to);
    const mayBeForgetting = transfer
      ? isPerplexity(entry) && languageOf(entry) === transfer.source
      : !(learners.includes(to) && learners[0]! > from);
    return [{ task, from, to, role, wasTrained, mayBeForgetting }];
  };

  const first = scored.find((stage) => isComparable(report, stage, last, task));
  const ends = ask('ends', first, last);
  const steps = scored.flatMap((stage, index) => ask('step', scored[index - 1], stage));
  if (transfer) return [...ends, ...steps];
  const untaught = scored.findLast((stage) => stage < (learners[0] ?? 0));
  const taught = scored.findLast((stage) => learners.includes(stage));
  const peaks = peakCandidates(matrixOf(report), sequence, task, peak).flatMap((stage) => ask('peak', stage, last));
  return [...ends, ...ask('learning', untaught, taught), ...ask('retention', taught, last), ...peaks, ...steps];
}

/** A list for each sequence and task. A pair may stand in it in several roles. */
export function questionsOf(report: Report): Question[][] {
  return sequencesOf(report.study.stages).flatMap((sequence) =>
    report.study.tasks.map((_, task) => questionsAlong(report, sequence, task)),
  );
}
