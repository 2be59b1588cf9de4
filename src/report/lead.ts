/** The answer that a report opens with, as a person would say it. The verdicts then give each test. */
import { capitalised, languageName, list } from '../common/words';
import { tasksIn } from '../metrics/transfer';
import { isQuantizedType } from '../study/exported';
import { sequencesOf } from '../study/sequences';
import { isImportedTask, isLowerBetter, isPerplexity, languageOf } from '../study/study';
import { hasMetrics, isTrained, stageName, tasksWhere, trainedAt, type Finding, type Report } from './report';
import { reservations } from './verdicts/caveats';
import { isLoss } from './verdicts/change';
import { exportFindings } from './verdicts/exported';
import { bySize, changeOf, directionOf } from './verdicts/finding';
import { couldShowForgetting, reportedFindings, tasksOf } from './verdicts/verdicts';
import { formatAt, formatChange, formatValue, lenientAt, measureOf, valueAt } from './wording';

const MOST_NAMED = 3;

/** In a language transfer, a language's only held-out text is called by its language. */
function nameOf({ study }: Report, task: number): string {
  const language = study.transfer && languageOf(study.tasks[task]!);
  const texts = language ? tasksIn(study, language).texts : [];
  return texts.length === 1 && texts[0] === task ? `${languageName(language!)} text` : `"${study.tasks[task]!.name}"`;
}

/** Such as `its score fell from 60.0 to 45.0`. It names each stage that is not the first or the only last one. */
function course(report: Report, finding: Finding): string {
  const [{ task, from, to, isLenient }, { stages, tasks }] = [finding, report.study];
  const ofLower = isImportedTask(tasks[task]!) ? 'score, which is better when low,' : measureOf(report, task);
  const measure = isLowerBetter(tasks[task]!) ? ofLower : isLenient ? 'lenient score' : 'score';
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
  const [tasks, entries] = [tasksOf(findings), report.study.tasks];
  const inPoints = findings.filter(({ task }) => !isLowerBetter(entries[task]!));
  const largest = inPoints[0] ?? findings[0]!;
  const [name, figures] = [nameOf(report, largest.task), course(report, largest)];
  if (tasks.length === 1) return `${name}, where ${figures}`;
  const { length } = tasksWhere(report, (task) => !report.tasks[task]!.isPart);
  const all = `${length} ${length < entries.length ? 'main ' : ''}tasks`;
  const which =
    tasks.length > MOST_NAMED
      ? `${tasks.length === length ? 'all' : `${tasks.length} of the`} ${all}`
      : list(tasks.map((task) => nameOf(report, task)));
  // Changes in different units cannot be ranked.
  const isRanked = inPoints.length === findings.length || tasks.every((task) => isPerplexity(entries[task]!));
  return isRanked ? `${which}, and most at ${name}, where ${figures}` : `${which}. On ${name}, ${figures}`;
}

/** Compares rival sequences by F_t. The branches of a merge trained less, so they are no rivals. */
function rivalry(report: Report): string | undefined {
  const { stages } = report.study;
  const ends = sequencesOf(stages).map((path) => trainedAt(report, path.at(-1)!));
  const falls = ends.map((stage) => report.forgetting[stage] ?? NaN);
  const [least, most] = [Math.min(...falls), Math.max(...falls)];
  if (!hasMetrics(report) || stages.some(({ merge }) => merge) || !(0 <= least && least < most)) return undefined;
  const at = (fall: number): string => `"${stageName(report, ends[falls.indexOf(fall)]!)}"`;
  return `On average, the older tasks lost least on the way to ${at(least)}, ${formatValue(least)} points, and most on the way to ${at(most)}, ${formatValue(most)}.`;
}

/** The changes that the lead tells of, the largest first. A gain that was then lost counts as far as it lasted. */
export function mainChanges(report: Report): { losses: Finding[]; dips: Finding[]; gains: Finding[] } {
  const those = (findings: readonly Finding[], direction: string): Finding[] =>
    bySize(findings).filter(
      (one) => directionOf(report, one) === direction && !formatChange(report, one.task, changeOf(one)).startsWith('±'),
    );
  const falls = those(reportedFindings(report), 'loss');
  const losses = falls.filter(({ verdict }) => verdict !== 'dipped');
  const isLost = ({ task }: Finding): boolean => tasksOf(losses).includes(task);
  const lasting = report.evidence?.findings.filter((one) => one.role === 'ends' && isLost(one)) ?? [];
  const gains = those([...reportedFindings(report).filter((one) => !isLost(one)), ...lasting], 'gain');
  return { losses, dips: falls.filter((one) => !losses.includes(one)), gains };
}

function headlineOn(losses: readonly Finding[], gains: readonly Finding[]): string {
  const [lost, gained] = [losses, gains].map((own) => tasksOf(own.filter(({ test }) => test)).length);
  if (losses.some(({ verdict }) => verdict === 'forgotten'))
    return gained! >= lost!
      ? 'The model learned some things and forgot others.'
      : 'The model forgot some of what it knew.';
  if (lost! > 0) return 'The model got worse in places.';
  return gains.length > 0 ? 'Some scores rose, and some fell.' : 'The model may have forgotten.';
}

/** A sentence on the changes that were tested, and one on those that came without error bars. */
function told(report: Report, findings: readonly Finding[], direction: 'worse' | 'better'): string[] {
  const subject = sequencesOf(report.study.stages).length > 1 ? 'In one sequence or another, it' : 'It';
  return [true, false].flatMap((isTested) => {
    const own = findings.filter(({ test }) => (test !== undefined) === isTested);
    if (own.length === 0) return [];
    const isFromPeak = direction === 'worse' && own.some(({ from }) => from > 0);
    const verb = isFromPeak
      ? `fell ${isTested ? 'clearly ' : ''}below its best`
      : isTested
        ? `got clearly ${direction}`
        : `scores ${direction}`;
    return `${subject} ${verb} at ${extent(report, own)}.`;
  });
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
  const scope = report.evidence!.exports ? ' in training' : '';
  return [
    isUntested ? `No score ends worse than it began${scope}.` : 'These scores cannot show whether the model forgot.',
  ];
}

/** What a GGUF file's quantization cost, or that this cannot be told from what training did. */
function onExport(report: Report, stage: number): string[] {
  const [{ ggufType: type, exportOf, rounding }, findings] = [report.stages[stage]!, exportFindings(report, stage)];
  const [own, source] = [stage, exportOf ?? 0].map((one) => `"${stageName(report, one)}"`);
  const mixed = `The gap includes both what the export to ${type} cost and what any training since ${source} did. To tell them apart, put the checkpoint that ${own} was made from before it.`;
  if (report.checkup && exportOf === undefined && isQuantizedType(type) && rounding === report.study.precision)
    return [`${own} is a ${type} file, and is compared with ${source} as it ships.`, mixed];
  const tested = findings.filter(({ test }) => test);
  const falls = findings.filter((one) => directionOf(report, one) === 'loss');
  if (tested.length === 0)
    return falls.length > 0 ? [`The ${type} file ${own} scores worse than ${source} at ${extent(report, falls)}.`] : [];
  const [losses, gains] = (['loss', 'gain'] as const).map((way) =>
    tested.filter((one) => directionOf(report, one) === way),
  ) as [Finding[], Finding[]];
  const doubt = tested.find((one) => one.verdict === 'open' && isLoss(report, { ...one, difference: changeOf(one) }));
  const though = doubt ? ` On ${nameOf(report, doubt.task)}, ${course(report, doubt)}, but that may be noise.` : '';
  const verdict =
    losses.length > 0
      ? `${own} is clearly worse than ${source} at ${extent(report, losses)}.`
      : `${own} shows no clear loss against ${source}.${though}`;
  if (exportOf !== 0)
    return [`The export to ${type} ${losses.length > 0 ? 'has a cost of its own' : 'was checked too'}: ${verdict}`];
  const gain = gains.length > 0 ? [`It is clearly better at ${extent(report, gains)}.`] : [];
  return [`The ${type} file ${verdict}`, ...gain, ...(losses.length + gains.length > 0 ? [mixed] : [])];
}

/** The first sentence is the headline. There is none before the run has ended, or with one stage. */
export const leadOf = (report: Report): string[] => [
  ...onTraining(report),
  ...report.stages.flatMap((_, stage) => onExport(report, stage)),
];

function onTraining(report: Report): string[] {
  const { checkup, evidence, study } = report;
  if (checkup) return [...checkup.summary, ...(checkup.recommendation ? [checkup.recommendation.reason] : [])];
  if (!evidence || study.stages.filter((_, stage) => isTrained(report, stage)).length < 2) return [];
  const { losses, dips, gains } = mainChanges(report);
  const [dip] = losses.length > 0 ? [] : dips;
  const isUntested = [...losses, ...gains].some(({ test }) => !test);
  return [
    ...(losses.length > 0 ? [headlineOn(losses, gains), ...told(report, losses, 'worse')] : withoutLosses(report)),
    dip && `Along the way it dipped on ${nameOf(report, dip.task)}, where ${course(report, dip)}.`,
    ...told(report, gains, 'better'),
    losses.length > 0 && rivalry(report),
    isUntested && 'A small change in a score without error bars may be noise.',
    ...reservations(report).map((clause) => `${capitalised(clause)}.`),
  ].filter((sentence) => typeof sentence === 'string');
}
