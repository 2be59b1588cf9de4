/** What each task of a checkup is there for, and what every part of the checkup works from. */
import { groupBy } from '../../common/groups';
import { bestOf } from '../../metrics/continual';
import { ALPHA } from '../../metrics/statistics/inference';
import { compare, type Comparison, type Sample } from '../../metrics/statistics/samples';
import type { Result } from '../../result/result';
import { isAbility, isDrift, isLowerBetter, isReplyLoss, isTaught } from '../../study/study';
import { isLacking, isTrained, tasksWhere, type Finding, type Report } from '../report';
import { MARGIN } from '../verdicts/change';
import { lookShare } from '../verdicts/evidence';
import { directionOf, estimatedLoss } from '../verdicts/finding';

/** In per cent of perplexity. A training that moves the loss by less has done next to nothing. */
export const LEAST_LEARNING = 5;

/** The tasks that score one eval file. */
export interface EvalFile {
  tasks: number[];
  /** The task that checkpoints are ranked by. */
  lead: number;
  /** The finding that says what the last checkpoint learned. No other checkpoint has a say in it. */
  verdict: Finding | undefined;
  /** The task that counts right answers, if there is one. */
  answers: number | undefined;
}

export interface Case {
  result: Result;
  report: Report;
  /** By task. */
  samples: readonly Sample[];
  /** The stages after the base that have all their scores. */
  checkpoints: number[];
  /** The level of a test, before any correction for the tasks or the checkpoints. */
  level: number;
  /** The abilities that the base has. */
  abilities: number[];
  evalFiles: EvalFile[];
  /** The tasks on which a loss makes a checkpoint unsafe. */
  guarded: number[];
}

type Scores = Pick<Case, 'report' | 'samples' | 'checkpoints' | 'level'>;

/** Higher is better. */
const meritOf = ({ report }: Scores, stage: number, task: number): number =>
  report.scores[stage]![task]! * (isLowerBetter(report.study.tasks[task]!) ? -1 : 1);

export const bestOn = (scores: Scores, task: number): number =>
  bestOf(scores.checkpoints, (stage) => meritOf(scores, stage, task))!;

export const changeBetween = (
  { report, samples }: Scores,
  from: number,
  to: number,
  task: number,
): Comparison | undefined => compare(samples[task]!, from, to, report.tokensDiffer[task]);

/** Whether `stage` is better than `other` beyond noise, given that it was picked from all checkpoints. */
export function beats(scores: Scores, stage: number, other: number, task: number, margin = MARGIN.percent): boolean {
  const { p = 1, difference = 0 } = changeBetween(scores, stage, other, task) ?? {};
  const lead = estimatedLoss(scores.report, { task, from: stage, to: other, difference });
  // Losses are so precise that a difference can be real and still mean nothing.
  const least = isLowerBetter(scores.report.study.tasks[task]!) ? margin : 0;
  return lead > least && p * scores.checkpoints.length < scores.level;
}

/** The direction of an eval file's verdict, unless its loss has hardly moved. */
export function outcomeOf({ report }: Scores, finding: Finding): 'gain' | 'loss' | undefined {
  const isSlight =
    isLowerBetter(report.study.tasks[finding.task]!) && Math.abs(estimatedLoss(report, finding)) < LEAST_LEARNING;
  return isSlight ? undefined : directionOf(report, finding);
}

export const endsOn = ({ report, checkpoints }: Scores, task: number): Finding | undefined =>
  report.evidence!.findings.find((one) => one.task === task && one.from === 0 && one.to === checkpoints.at(-1));

/** Right answers count for more than a loss, but only where training has clearly changed how many there are. */
function evalFileOf(scores: Scores, tasks: number[]): EvalFile {
  const entries = scores.report.study.tasks;
  const loss = tasks.find((task) => isReplyLoss(entries[task]!));
  const answers = tasks.find((task) => task !== loss && entries[task]!.benchmark !== 'valid_json');
  const [fallback, ofAnswers] = [loss ?? answers ?? tasks[0]!, endsOn(scores, answers ?? -1)];
  const verdict = ofAnswers && outcomeOf(scores, ofAnswers) ? ofAnswers : endsOn(scores, fallback);
  const isRaised = answers !== undefined && beats(scores, bestOn(scores, answers), 0, answers);
  return { tasks, answers, verdict, lead: isRaised ? answers : fallback };
}

export function caseOf(result: Result, report: Report, samples: readonly Sample[]): Case {
  const { stages, tasks } = report.study;
  const checkpoints = [...stages.keys()].filter(
    (stage) => stage > 0 && isTrained(report, stage) && !report.scores[stage]!.includes(null),
  );
  const scores = { report, samples, checkpoints, level: ALPHA * lookShare(report.study) };
  const judged = tasksWhere(report, (task, entry) => !isDrift(entry) && !isLacking(report, task));
  const taught = judged.filter((task) => !isAbility(tasks[task]!) && isTaught(report.study, tasks[task]!));
  const byFile = checkpoints.length > 0 ? groupBy(taught, (task) => tasks[task]!.data ?? task).values() : [];
  const evalFiles = Array.from(byFile, (own) => evalFileOf(scores, own));
  return {
    ...scores,
    result,
    abilities: judged.filter((task) => isAbility(tasks[task]!)),
    evalFiles,
    guarded: judged.filter(
      (task) =>
        !isReplyLoss(tasks[task]!) || evalFiles.some(({ lead, verdict }) => task === lead || task === verdict?.task),
    ),
  };
}
