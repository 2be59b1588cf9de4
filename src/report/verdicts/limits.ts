/** Checks a report against limits on forgetting, as CI does. A limit passes only if everything under it was checked. */
import { isAbility, isDrift, isPerplexity, isReplyLoss } from '../../study/study';
import { faultsOf, isConfounded, taskNames, tasksWhere, type Finding, type Report } from '../report';
import { formatChange, formatValue } from '../wording';
import { bySize, estimatedLoss, isAtZero, realLoss } from './finding';
import { describeFinding } from './sentences';

export interface Limits {
  /** In points. */
  maxForgetting?: number;
  /** In per cent. */
  maxPerplexityRise?: number;
}

export interface LimitCheck {
  /** It is 1 for a significant loss past a limit, else 2 if anything is unchecked, else 0. */
  exitCode: 0 | 1 | 2;
  /** A sentence for each significant loss past a limit. */
  past: string[];
  /** A sentence for each thing that could not be checked, with what to do about it. */
  unchecked: string[];
}

const KINDS = {
  maxForgetting: { flag: '--max-forgetting', subject: 'scores other than perplexity', other: '--max-perplexity-rise' },
  maxPerplexityRise: { flag: '--max-perplexity-rise', subject: 'perplexities', other: '--max-forgetting' },
};

/** No limit applies to drift, which every fine-tune has. */
function kindOf({ study }: Report, task: number): keyof Limits | undefined {
  const entry = study.tasks[task]!;
  if (isDrift(entry)) return undefined;
  return isPerplexity(entry) || isReplyLoss(entry) ? 'maxPerplexityRise' : 'maxForgetting';
}

const comparedIn = ({ evidence }: Report): Finding[] => [...(evidence?.findings ?? []), ...(evidence?.exports ?? [])];

function findingsPast(report: Report, limits: Limits, lossOf: typeof realLoss): Finding[] {
  return comparedIn(report).filter((finding) => {
    const kind = kindOf(report, finding.task);
    return lossOf(report, finding) > ((kind && limits[kind]) ?? Infinity) + 1e-9;
  });
}

/** The significant losses past a limit. A loss with no error bars may be real, so it counts. */
export const pastLimits = (report: Report, limits: Limits): Finding[] => findingsPast(report, limits, realLoss);

/** Keeps the largest finding for each task and later stage. */
const distinct = (findings: readonly Finding[]): Finding[] =>
  bySize(findings).filter(
    ({ task, to }, index, all) => all.findIndex((other) => other.task === task && other.to === to) === index,
  );

/** Adds the number that was held to the limit, if the finding's own sentence gives another. */
function describeLoss(report: Report, finding: Finding, loss: number): string {
  const { task, lenient, isLenient } = finding;
  let text = describeFinding(report, finding);
  if (!isLenient && lenient?.difference === -loss)
    text += ` With its form forgiven, it is ${formatChange(report, task, -loss)}.`;
  return report.tokensDiffer[task] ? `${text} As a perplexity, that is ${formatChange(report, task, loss)}.` : text;
}

function* missingScores(report: Report): Iterable<string> {
  for (const [stage, { name }] of report.study.stages.entries()) {
    const tasks = tasksWhere(report, (task) => Number.isNaN(report.scores[stage]![task] ?? NaN));
    if (tasks.length > 0 && report.stages[stage]!.fault === undefined)
      yield `"${name}" has no score on ${taskNames(report, tasks)}. Score it there, or leave that stage or task out.`;
  }
}

function* uncompared(report: Report, kind: keyof Limits): Iterable<string> {
  const { flag, subject, other } = KINDS[kind];
  const tasks = tasksWhere(report, (task) => kindOf(report, task) === kind);
  const confounded = tasks.filter((task) => isConfounded(report, task));
  const compared = comparedIn(report).filter(({ task }) => tasks.includes(task));
  if (tasks.length === 0) yield `${flag} applies to ${subject}, and there are none here. Use ${other}.`;
  else if (confounded.length > 0)
    yield `the limit cannot be checked on ${taskNames(report, confounded)}, whose stages were not run alike. Run them again in one way.`;
  else if (compared.length === 0)
    yield `${flag} had nothing to compare. It needs a task with a score at two stages, such as the base and the tuned model.`;
  else if (compared.every(({ task, from, to }) => isAtZero(report, from, task) && isAtZero(report, to, task)))
    yield `every stage scores 0 on ${taskNames(report, tasks)}, so no loss could show. Check the prompt and the answers.`;
}

/** The losses whose estimate is past a limit, but not significantly. */
function doubts(report: Report, limits: Limits): string[] {
  const failed = pastLimits(report, limits).map(({ task }) => task);
  const open = findingsPast(report, limits, estimatedLoss).filter(({ task }) => !failed.includes(task));
  return distinct(open).map((finding) => {
    const isOfFirstToken = finding.withoutFirstToken && finding.verdict !== 'open';
    const advice = isOfFirstToken
      ? 'Which side of the limit it is on turns on the first token. Use longer texts.'
      : `That estimate is past the limit, but may be noise. ${isAbility(report.study.tasks[finding.task]!) ? 'The suite is too small for a limit under 20.' : 'Score more items.'}`;
    return `${describeLoss(report, finding, estimatedLoss(report, finding))} ${advice}`;
  });
}

function uncheckedUnder(report: Report, limits: Limits): string[] {
  const given = (Object.keys(KINDS) as (keyof Limits)[]).filter((kind) => limits[kind] !== undefined);
  if (given.length === 0) return [];
  if (!report.evidence)
    return [...report.gaps, 'the run was stopped before all its items were scored. Run it to its end.'];
  const notCompared = given.flatMap((kind) => [...uncompared(report, kind)]);
  return [...report.gaps, ...missingScores(report), ...notCompared, ...doubts(report, limits)];
}

/** If no limit is given, the check fails only for a stage that could not be scored. */
export function checkLimits(report: Report, limits: Limits): LimitCheck {
  const past = distinct(pastLimits(report, limits)).map((one) => describeLoss(report, one, realLoss(report, one)));
  const overall = report.checkup?.overallLoss ?? 0;
  if (past.length === 0 && overall > (limits.maxForgetting ?? Infinity))
    past.push(`The score over all everyday items fell by ${formatValue(overall)} points.`);
  const unchecked = [...faultsOf(report), ...uncheckedUnder(report, limits)];
  return { exitCode: past.length > 0 ? 1 : unchecked.length > 0 ? 2 : 0, past, unchecked };
}
