/**
 * The door of this folder. A checkup is the report on one fine-tune: what it learned, what it broke and how, and which
 * checkpoint to ship. Its verdicts are about the base against the last checkpoint.
 */
import { capitalised, count, list } from '../../common/words';
import type { Sample } from '../../metrics/statistics/samples';
import type { Result } from '../../result/result';
import { isAbility, isDrift } from '../../study/study';
import { exampleOf } from '../examples';
import { isConfounded, isLacking, LEAST_ABLE, taskNames, tasksWhere } from '../report';
import type { Checkup, Finding, Report, VerdictGroup, VerdictSentence } from '../report';
import { isLoss } from '../verdicts/change';
import { bySize, directionOf, isAtZero } from '../verdicts/finding';
import { describeDrift, movement } from '../verdicts/sentences';
import { formatValue, signed } from '../wording';
import { damageAt, isBroken, type Damage } from './damage';
import { recommend } from './recommendation';
import { caseOf, endsOn, outcomeOf, type Case, type EvalFile } from './roles';
import { whatBroke, whatWasLearned } from './summary';
import { commonSymptoms, lostItems } from './symptoms';

function told(own: Case, finding: Finding): VerdictSentence {
  const { task, to } = finding;
  const lost = directionOf(own.report, finding) === 'loss' ? lostItems(own, to, [task]) : [];
  const symptoms = commonSymptoms(lost);
  const [symptom] = symptoms;
  const typical = lost.flatMap((one) => (symptom && one.symptom === symptom ? one.item : []));
  const how = symptom ? ` ${capitalised(list(symptoms))}.` : '';
  return { text: movement(own.report, finding) + how, finding, example: exampleOf(own, finding, typical) };
}

/** One verdict for all measures of an eval file. Exact answers are left out where none was ever right. */
function toldOfFile(own: Case, { verdict: finding, tasks }: EvalFile): VerdictSentence[] {
  const { report } = own;
  if (!finding) return [];
  const others = tasks
    .flatMap((task) => (task !== finding.task && endsOn(own, task)) || [])
    .filter(({ task, to }) => !isAtZero(report, 0, task) || !isAtZero(report, to, task));
  const first = told(own, finding);
  return [{ ...first, text: [first.text, ...others.map((one) => movement(report, one))].join(' ') }];
}

/** Many small losses can be real together, although none is by itself. */
function toldOverall(own: Case, { stage, overall, broken, worst }: Damage): VerdictSentence[] {
  if (!overall?.isBroken || broken.length > 0) return [];
  const [low, high] = overall.interval.map((end) => signed(end, 1));
  const text = `Over all ${count(overall.items, 'everyday item')}, the score changed by ${signed(overall.difference, 1)} (${low} to ${high}).`;
  return [{ text, example: exampleOf(own, { task: worst!.task, from: 0, to: stage }) }];
}

function groupsOf(own: Case, damage: Damage): VerdictGroup[] {
  const { broken, doubtful } = damage;
  const { report, evalFiles, guarded } = own;
  const ofFiles = evalFiles.flatMap((file) => toldOfFile(own, file));
  const files = (direction?: string): VerdictSentence[] =>
    ofFiles.filter(({ finding }) => outcomeOf(own, finding!) === direction);
  const rest = guarded.filter((task) => !evalFiles.some(({ tasks }) => tasks.includes(task)));
  const findings = bySize(rest.flatMap((task) => endsOn(own, task) ?? []));
  const kindOf = (finding: Finding): string =>
    broken.includes(finding.task)
      ? 'broken'
      : doubtful.includes(finding.task)
        ? 'doubtful'
        : (directionOf(report, finding) ?? 'same');
  const those = (kind: string): VerdictSentence[] =>
    findings.filter((one) => kindOf(one) === kind).map((one) => told(own, one));
  const named = (tasks: number[], ending: string): VerdictSentence[] =>
    tasks.length > 0
      ? [
          {
            text:
              taskNames(
                report,
                tasks.sort((a, b) => a - b),
                Infinity,
              ) + ending,
          },
        ]
      : [];
  const same = findings.filter((one) => kindOf(one) === 'same');
  const fall = same.find((one) => isLoss(report, one) && isAbility(report.study.tasks[one.task]!));
  const largest = fall
    ? ` The largest fall is ${formatValue(-fall.difference)} points, on ${taskNames(report, [fall.task])}, which so few items cannot tell from noise.`
    : '';
  const drifts = tasksWhere(report, (_, task) => isDrift(task))
    .flatMap((task) => endsOn(own, task) ?? [])
    .map((finding) => ({ text: describeDrift(report, finding), finding, example: exampleOf(own, finding) }));
  const groups: VerdictGroup[] = [
    { kind: 'gain', title: 'Learned', sentences: files('gain') },
    { kind: 'open', title: 'Not clearly learned', sentences: files(undefined) },
    { kind: 'loss', title: 'Worse', sentences: files('loss') },
    { kind: 'loss', title: 'Forgotten', sentences: [...toldOverall(own, damage), ...those('broken')] },
    { kind: 'loss', title: 'Slightly worse', sentences: those('loss') },
    { kind: 'open', title: 'May be worse', sentences: those('doubtful') },
    { kind: 'gain', title: 'Better', sentences: those('gain') },
    {
      kind: 'steady',
      title: 'No clear change',
      sentences: named(
        same.map(({ task }) => task),
        `.${largest}`,
      ),
    },
    {
      kind: 'none',
      title: 'The base lacks',
      sentences: named(
        tasksWhere(report, (task) => isLacking(report, task)),
        `. It scores under ${LEAST_ABLE} there, so there is no verdict.`,
      ),
    },
    { kind: 'none', title: 'Drift', sentences: drifts },
  ];
  return groups.filter(({ sentences }) => sentences.length > 0);
}

/** Undefined unless the base and some checkpoint have all their scores, and were run alike. */
export function checkupOf(result: Result, report: Report, samples: readonly Sample[]): Checkup | undefined {
  if (report.scores[0]!.includes(null) || tasksWhere(report, (task) => isConfounded(report, task)).length > 0)
    return undefined;
  const own = caseOf(result, report, samples);
  if (own.checkpoints.length === 0) return undefined;
  const damage = damageAt(own, own.checkpoints.at(-1)!);
  return {
    summary: [whatWasLearned(own), whatBroke(own, damage)],
    groups: groupsOf(own, damage),
    isBroken: isBroken(damage),
    overallLoss: damage.overall?.isBroken ? -damage.overall.difference : undefined,
    recommendation: recommend(own),
  };
}
