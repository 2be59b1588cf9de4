/** Which pairs of stages a report passes judgement on: for each sequence and task, what was gained and what was lost. */
import { sequencesOf } from '../study/sequences';
import { isPerplexity, languageOf } from '../study/study';
import { isComparable } from './comparable';
import { bestOf, peakCandidates } from './continual';
import { matrixOf, type Report } from './report';
import { meritAt } from './wording';

export interface Question {
  task: number;
  from: number;
  to: number;
  /** How many stages `from` was picked from as the best. Each is a chance for noise to look like a loss. */
  chances: number;
  /** Whether some stage after `from` was trained on the task. */
  wasTrained: boolean;
  /** Not at the stage that first learns the task; and in a language transfer, only for source-language perplexity. */
  mayBeForgetting: boolean;
}

function questionsAlong(report: Report, sequence: readonly number[], task: number): Question[] {
  const { stages, tasks, transfer, peak } = report.study;
  const entry = tasks[task]!;
  const scored = sequence.filter((stage) => report.scores[stage]![task] !== null);
  const last = scored.at(-1)!;
  const learners = sequence.filter((stage) => stages[stage]!.learned.includes(entry.name));
  const ask = (candidates: readonly number[], to: number): Question[] => {
    const comparable = candidates.filter((stage) => stage < to && isComparable(report, stage, to, task));
    const from = bestOf(comparable, (stage) => meritAt(report, stage, task));
    if (from === undefined) return [];
    const wasTrained = learners.some((stage) => stage > from && stage <= to);
    const mayBeForgetting = transfer
      ? isPerplexity(entry) && languageOf(entry) === transfer.source
      : to !== learners[0];
    return [{ task, from, to, chances: comparable.length, wasTrained, mayBeForgetting }];
  };
  if (transfer) return ask(scored.slice(0, 1), last);

  const [taught, lastTaught] = [learners[0] ?? 0, learners.at(-1) ?? 0];
  const before = scored.filter((stage) => stage < taught).slice(-1);
  const gain =
    before.length > 0 && scored.includes(lastTaught) ? ask(before, lastTaught) : ask(scored.slice(0, 1), last);
  if (taught === last) return gain;
  return [...ask(peakCandidates(matrixOf(report), sequence, task, peak), last), ...gain];
}

export function questionsOf(report: Report): Question[] {
  const all = sequencesOf(report.study.stages).flatMap((sequence) =>
    report.study.tasks.flatMap((_, task) => (report.tasks[task]!.isPart ? [] : questionsAlong(report, sequence, task))),
  );
  // Where the peak is the first stage, the two questions are one, and the picking still counts.
  return [...new Map(all.toReversed().map((one) => [[one.task, one.from, one.to].join(), one])).values()].reverse();
}
