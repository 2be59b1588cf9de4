/** The answer that a report opens with, as a person would say it. The verdicts then give each test. */
import { capitalised, languageName, list } from '../common/words';
import { tasksIn } from '../metrics/transfer';
import { sequencesOf } from '../study/sequences';
import { isLowerBetter, isPerplexity, languageOf } from '../study/study';
import { hasMetrics, stageName, tasksWhere, type Finding, type Report } from './report';
import { reservations } from './verdicts/caveats';
import { isLoss } from './verdicts/change';
import { bySize, changeOf, directionOf } from './verdicts/finding';
import { couldShowForgetting, reportedFindings, tasksOf } from './verdicts/verdicts';
import { formatAt, formatValue, lenientAt, measureOf, valueAt } from './wording';

const MOST_NAMED = 2;

/** In a language transfer, a language's only held-out text is called by its language. */
function nameOf({ study }: Report, task: number): string {
  const language = study.transfer && languageOf(study.tasks[task]!);
  const texts = language ? tasksIn(study, language).texts : [];
  return texts.length === 1 && texts[0] === task ? `${languageName(language!)} text` : `"${study.tasks[task]!.name}"`;
}

/** Such as `its score fell from 60.0 to 45.0`. It names each stage that is not the first or the only last one. */
function course(report: Report, finding: Finding): string {
  const [{ task, from, to, isLenient }, { stages, tasks }] = [finding, report.study];
  const measure = isLowerBetter(tasks[task]!) ? measureOf(report, task) : isLenient ? 'lenient score' : 'score';
  const isOnlyEnd = to === stages.length - 1 && sequencesOf(stages).length === 1;
  const [before, after] = [from, to].map((stage) => {
    const isObvious = stage === 0 || (stage === to && isOnlyEnd);
    return (
      formatAt(report, stage, task, isLenient ? lenientAt : valueAt) +
      (isObvious ? '' : ` at "${stageName(report, stage)}"`)
    );
  });
  return `its ${measure} ${changeOf(finding) < 0 ? 'fell' : 'rose'} from ${before} to ${after}`;
}

/** Such as `4 of the 5 tasks, and most at "arc", where its score fell from 60.0 to 45.0`. */
function extent(report: Report, findings: readonly Finding[]): string {
  const [[largest], tasks] = [findings as [Finding], tasksOf(findings)];
  const [name, figures] = [nameOf(report, largest.task), course(report, largest)];
  if (tasks.length === 1) return `${name}, where ${figures}`;
  const { length } = tasksWhere(report, (task) => !report.tasks[task]!.isPart);
  const which =
    tasks.length > MOST_NAMED
      ? `${tasks.length === length ? 'all' : `${tasks.length} of the`} ${length} tasks`
      : list(tasks.map((task) => nameOf(report, task)));
  // Points and per cent of perplexity cannot be ranked together.
  const isRanked = new Set(tasks.map((task) => isPerplexity(report.study.tasks[task]!))).size === 1;
  return `${which}${isRanked ? ', and most at' : '. One is'} ${name}, where ${figures}`;
}

/** Compares rival sequences by F_t. The branches of a merge trained less, so they are no rivals. */
function rivalry(report: Report): string | undefined {
  const { stages } = report.study;
  const ends = sequencesOf(stages).map((path) => path.at(-1)!);
  const falls = ends.map((stage) => report.forgetting[stage] ?? NaN);
  const [least, most] = [Math.min(...falls), Math.max(...falls)];
  if (!hasMetrics(report) || stages.some(({ merge }) => merge) || !(0 <= least && least < most)) return undefined;
  const at = (fall: number): string => `"${stageName(report, ends[falls.indexOf(fall)]!)}"`;
  return `On average, the older tasks lost least on the way to ${at(least)}, ${formatValue(least)} points, and most on the way to ${at(most)}, ${formatValue(most)}.`;
}

/** The reported changes in one direction, the largest first. A gain that was lost again is left out. */
export function mainChanges(report: Report): { losses: Finding[]; dips: Finding[]; gains: Finding[] } {
  const findings = bySize(reportedFindings(report));
  const ends = sequencesOf(report.study.stages).map((path) => path.at(-1)!);
  const falls = findings.filter((one) => directionOf(report, one) === 'loss');
  const losses = falls.filter(({ verdict, to }) => verdict !== 'dipped' && ends.includes(to));
  const gains = findings.filter((one) => directionOf(report, one) === 'gain' && !tasksOf(losses).includes(one.task));
  return { losses, dips: falls.filter((one) => !losses.includes(one)), gains };
}

function onLosses(report: Report, losses: readonly Finding[], gains: readonly Finding[]): string[] {
  const tested = losses.filter(({ test }) => test);
  const isTrade = tasksOf(gains).length >= tasksOf(tested).length;
  if (losses.some(({ verdict }) => verdict === 'forgotten'))
    return [
      isTrade ? 'The model learned some things and forgot others.' : 'The model forgot some of what it knew.',
      `It got clearly worse at ${extent(report, tested)}.`,
    ];
  if (tested.length > 0)
    return ['The model got worse in places.', `It does clearly worse at ${extent(report, tested)}.`];
  return ['The model may have forgotten.', `It scores worse at ${extent(report, losses)}.`];
}

function withoutLosses(report: Report): string[] {
  const findings = bySize(reportedFindings(report));
  const open = findings.filter(({ verdict }) => verdict === 'open' || verdict === 'first-token');
  const doubt = open.find((one) => one.mayBeForgetting && isLoss(report, { ...one, difference: changeOf(one) }));
  if (doubt) {
    const cause = doubt.verdict === 'open' ? 'may be noise' : 'comes from each text’s first token alone';
    return [
      'It is not clear whether the model forgot.',
      `On ${nameOf(report, doubt.task)}, ${course(report, doubt)}, but that ${cause}.`,
    ];
  }
  if (couldShowForgetting(report)) {
    const unsettled = tasksOf(open.filter(({ mayBeForgetting }) => mayBeForgetting));
    const which =
      unsettled.length > MOST_NAMED ? `${unsettled.length} tasks` : list(unsettled.map((task) => nameOf(report, task)));
    return ['Nothing was clearly forgotten.', ...(which ? [`There are too few items to settle ${which}.`] : [])];
  }
  const isUntested = report.evidence!.findings.some(({ verdict }) => verdict === 'untested');
  return [isUntested ? 'No score ends worse than it began.' : 'These scores cannot show whether the model forgot.'];
}

/** The first sentence is the headline. There is none before the run has ended, or with one stage. */
export function leadOf(report: Report): string[] {
  const { checkup, evidence, study } = report;
  if (checkup) return [...checkup.summary, ...(checkup.recommendation ? [checkup.recommendation.reason] : [])];
  if (!evidence || study.stages.length < 2) return [];
  const { losses, dips, gains } = mainChanges(report);
  const [dip] = losses.length > 0 ? [] : dips;
  const clearGains = gains.filter(({ test }) => test);
  const isUntested = [...losses, ...gains].some(({ test }) => !test);
  return [
    ...(losses.length > 0 ? onLosses(report, losses, clearGains) : withoutLosses(report)),
    dip && `Along the way it dipped on ${nameOf(report, dip.task)}, where ${course(report, dip)}.`,
    clearGains.length > 0
      ? `It got clearly better at ${extent(report, clearGains)}.`
      : gains.length > 0 && `It scores better at ${extent(report, gains)}.`,
    losses.length > 0 && rivalry(report),
    isUntested && 'Some scores came without error bars, so a small change in them may be noise.',
    ...reservations(report).map((clause) => `${capitalised(clause)}.`),
  ].filter((sentence) => typeof sentence === 'string');
}
