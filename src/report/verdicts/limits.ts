/** Whether a report passes its limits. A limit passes only what was checked. */
import { range } from '../../common/numbers';
import { isPerplexity } from '../../study/study';
import { quotedList } from '../../common/words';
import { faultsOf, isRunUnalike } from '../coverage';
import { estimatedLoss, isAtZero, realLoss, type Finding } from './finding';
import type { Report } from '../report';
import { describeFinding } from './sentences';
import { bySize } from './story';
import { formatChange } from '../wording';

export interface Limits {
  /** In points. */
  maxForgetting?: number;
  /** In per cent. */
  maxPerplexityRise?: number;
}

export interface LimitCheck {
  /** 1 for a real loss past a limit; else 2 if anything is unchecked; else 0. */
  exitCode: 0 | 1 | 2;
  /** A sentence for each real loss past a limit. */
  past: string[];
  /** A sentence for each thing that is missing, with its mend. */
  unchecked: string[];
}

const KINDS = {
  maxForgetting: { flag: '--max-forgetting', subject: 'scores other than perplexity', other: '--max-perplexity-rise' },
  maxPerplexityRise: { flag: '--max-perplexity-rise', subject: 'perplexities', other: '--max-forgetting' },
};

const kindOf = ({ study }: Report, task: number): keyof Limits =>
  isPerplexity(study.tasks[task]!) ? 'maxPerplexityRise' : 'maxForgetting';

function findingsPast(report: Report, limits: Limits, lossOf: typeof realLoss): Finding[] {
  return (report.evidence?.findings ?? []).filter(
    (finding) => lossOf(report, finding) > (limits[kindOf(report, finding.task)] ?? Infinity) + 1e-9,
  );
}

/** The real losses past a limit. A loss with no error bars may be real, so it counts. */
export const pastLimits = (report: Report, limits: Limits): Finding[] => findingsPast(report, limits, realLoss);

/** The largest for each task and later stage. */
const distinct = (findings: readonly Finding[]): Finding[] =>
  bySize(findings).filter(
    ({ task, to }, index, all) => all.findIndex((other) => other.task === task && other.to === to) === index,
  );

/** With the figure that the limit is held to, where the sentence has another. */
function describeLoss(report: Report, finding: Finding, loss: number): string {
  const { task, lenient, isLenient } = finding;
  const other = isLenient ? undefined : lenient;
  return [
    describeFinding(report, finding),
    other && -other.difference === loss && `With its form forgiven, it is ${formatChange(report, task, -loss)}.`,
    report.tokensDiffer[task] && `As a perplexity, that is ${formatChange(report, task, loss)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function missingScores({ study, stages, scores }: Report): string[] {
  return study.stages.flatMap(({ name }, stage) => {
    const tasks = study.tasks.filter((_, task) => Number.isNaN(scores[stage]![task] ?? NaN)).map((task) => task.name);
    return tasks.length === 0 || stages[stage]!.fault !== undefined
      ? []
      : `"${name}" has no score on ${quotedList(tasks, 5)}. Score it there, or leave that stage or task out.`;
  });
}

function uncompared(report: Report, kind: keyof Limits): string[] {
  const { flag, subject, other } = KINDS[kind];
  const tasks = range(report.tasks.length).filter((task) => kindOf(report, task) === kind);
  const names = (own: readonly number[]): string =>
    quotedList(
      own.map((task) => report.study.tasks[task]!.name),
      5,
    );
  if (tasks.length === 0) return [`${flag} applies to ${subject}, and there are none here. Use ${other}.`];
  const unalike = tasks.filter((task) => isRunUnalike(report, task));
  if (unalike.length > 0) {
    return [
      `the limit cannot be checked on ${names(unalike)}, whose stages were not run alike. Run them again in one way.`,
    ];
  }
  const compared = report.evidence!.findings.filter(({ task }) => tasks.includes(task));
  if (compared.length === 0) {
    return [
      `${flag} had nothing to compare. It needs a task with a score at two stages, such as the base and the tuned model.`,
    ];
  }
  return compared.every(({ task, from, to }) => isAtZero(report, from, task) && isAtZero(report, to, task))
    ? [`every stage scores 0 on ${names(tasks)}, so no loss could show. Check the prompt and the answers.`]
    : [];
}

function doubts(report: Report, limits: Limits): string[] {
  const failed = pastLimits(report, limits).map(({ task }) => task);
  const open = findingsPast(report, limits, estimatedLoss).filter(({ task }) => !failed.includes(task));
  return distinct(open).map((finding) => {
    const isOfFirstToken = finding.withoutFirstToken && finding.verdict !== 'open';
    const mend = isOfFirstToken
      ? 'Which side of the limit it is on turns on the first token. Use longer texts.'
      : 'That estimate is past the limit, but may be noise. Score more items.';
    return `${describeLoss(report, finding, estimatedLoss(report, finding))} ${mend}`;
  });
}

function uncheckedUnder(report: Report, limits: Limits): string[] {
  const given = (Object.keys(KINDS) as (keyof Limits)[]).filter((kind) => limits[kind] !== undefined);
  if (given.length === 0) return [];
  if (!report.evidence)
    return [...report.gaps, 'the run was stopped before all its items were scored. Run it to its end.'];
  return [
    ...report.gaps,
    ...missingScores(report),
    ...given.flatMap((kind) => uncompared(report, kind)),
    ...doubts(report, limits),
  ];
}

/** With no limit, only a stage with a fault fails. */
export function checkLimits(report: Report, limits: Limits): LimitCheck {
  const past = distinct(pastLimits(report, limits)).map((one) => describeLoss(report, one, realLoss(report, one)));
  const unchecked = [...faultsOf(report), ...uncheckedUnder(report, limits)];
  return { exitCode: past.length > 0 ? 1 : unchecked.length > 0 ? 2 : 0, past, unchecked };
}
