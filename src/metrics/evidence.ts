/** What the items say of each change: whether it is beyond noise, and else how many more would tell. */
import { parentOf, pathTo } from '../study/sequences';
import { isPerplexity } from '../study/study';
import { differenceBetween, isLoss, MARGIN } from './change';
import { isComparable } from './comparable';
import { forgettingAt } from './continual';
import { questionsOf, type Question } from './questions';
import { matrixOf, type Report } from './report';
import { ALPHA, holm, normalQuantile, Z } from './statistics/inference';
import { noiseFloor } from './statistics/noise-floor';
import { compare, compareLikelihoods, type Comparison, type Sample } from './statistics/samples';

const POWER = 0.8;

export interface Tested extends Comparison {
  /** After the correction for all that was tested with it. */
  adjustedP: number;
  isReal: boolean;
}

export type Verdict = 'forgotten' | 'worse' | 'dipped' | 'learned' | 'better' | 'held' | 'open' | 'untested';

export interface Finding extends Question {
  /** `untested` is for scores with no items behind them, or too few. */
  verdict: Verdict;
  /** In points, or for a perplexity task in per cent. */
  difference: number;
  test?: Tested;
  /** Of the right choice, in nats. */
  likelihood?: Tested;
  /** The lost items that have the right answer in the wrong form. */
  lostToForm?: number;
  /** For an open finding: the size of the sample that would settle it. */
  itemsNeeded?: number;
  /** The same change on the control's items, at the study's precision and at the higher one. */
  control?: { items: number; rounded: number; finer: number; survives: boolean };
}

export interface Evidence {
  /** By stage and task: the change from the stage that it comes after. */
  steps: (Tested | null)[][];
  /** By stage: what F_t stays below, 19 times in 20, where nothing changed. */
  floors: (number | null)[];
  findings: Finding[];
  controlPrecision?: string;
}

export interface Control {
  precision: string;
  /** By task: the same items at both precisions. */
  samples: { rounded: Sample; finer: Sample }[];
}

/** `chances` multiply the p-values, by position, before Holm's correction. */
function holmCorrected(
  comparisons: readonly (Comparison | undefined)[],
  chances: readonly number[] = [],
): (Tested | undefined)[] {
  const adjusted = holm(comparisons.flatMap((one, index) => (one ? Math.min(1, one.p * (chances[index] ?? 1)) : [])));
  let next = 0;
  return comparisons.map((one) => one && { ...one, adjustedP: adjusted[next]!, isReal: adjusted[next++]! < ALPHA });
}

/** Enough to find a change of the size seen, or to show that it is within the margin, whichever takes fewer. */
function itemsToSettle({ difference, error, items }: Comparison, margin: number, tests: number): number {
  const [size, zPower] = [Math.abs(difference), normalQuantile(POWER)];
  const toFind = (normalQuantile(1 - ALPHA / 2 / tests) + zPower) / size;
  const toBound = size < margin ? (Z + zPower) / (margin - size) : Infinity;
  const more = Math.max(items / 2, items * (error * Math.min(toFind, toBound)) ** 2 - items);
  const step = 10 ** Math.max(0, Math.floor(Math.log10(more)) - 1);
  return items + Math.ceil(more / step) * step;
}

function judged(report: Report, question: Question, test: Tested | undefined, tests: number): Finding {
  const { task, from, to, chances, wasTrained, mayBeForgetting } = question;
  const finding = { ...question, difference: differenceBetween(report, from, to, task), test };
  if (!test) return { ...finding, verdict: 'untested' };
  if (test.isReal && isLoss(report, finding)) return { ...finding, verdict: mayBeForgetting ? 'forgotten' : 'worse' };
  if (test.isReal) return { ...finding, verdict: wasTrained ? 'learned' : 'better' };
  const margin = isPerplexity(report.study.tasks[task]!) ? MARGIN.percent : MARGIN.points;
  if (test.interval.every((end) => Math.abs(end) < margin)) return { ...finding, verdict: 'held' };
  return { ...finding, verdict: 'open', itemsNeeded: itemsToSettle(test, margin, tests * chances) };
}

/** A verdict survives if its interval, moved by what the rounding did to the change, still excludes zero. */
function controlled(
  report: Report,
  { task, from, to, test }: Finding,
  control: Control | undefined,
): Finding['control'] {
  if (!control || !test?.isReal) return undefined;
  const samples = control.samples[task]!;
  const [rounded, finer] = [samples.rounded, samples.finer].map((one) =>
    compare(one, from, to, report.tokensDiffer[task]),
  );
  if (!rounded || !finer) return undefined;
  const shift = finer.difference - rounded.difference;
  const survives = test.interval.every((end) => Math.sign(end + shift) === Math.sign(test.difference));
  return { items: finer.items, rounded: rounded.difference, finer: finer.difference, survives };
}

function lostToForm({ scores }: Sample, { from, to }: Question): number | undefined {
  return scores[to]?.filter(({ score, lenient = score }, item) => {
    const before = scores[from]?.[item]!.score ?? NaN;
    return score < before && lenient >= before;
  }).length;
}

/** The falls from one stage to the next that no verdict on a sequence's end tells of, as when a task recovered. */
function dips(report: Report, steps: Evidence['steps'], findings: readonly Finding[]): Finding[] {
  const { stages } = report.study;
  const losses = findings.filter((finding) => (finding.test?.isReal ?? true) && isLoss(report, finding));
  return steps.flatMap((row, to) =>
    row.flatMap((test, task): Finding[] => {
      const from = parentOf(stages, to);
      if (from === undefined || report.tasks[task]!.isPart || !isComparable(report, from, to, task)) return [];
      if (report.scores[from]![task] === null || report.scores[to]![task] === null) return [];
      const difference = differenceBetween(report, from, to, task);
      // With no error bars, a long sequence has many small falls that mean nothing.
      const isFall = isLoss(report, { task, difference }) && (test?.isReal ?? Math.abs(difference) > MARGIN.points);
      const isTold = (loss: Finding): boolean =>
        loss.task === task &&
        loss.from < to &&
        pathTo(stages, loss.to).includes(to) &&
        Math.abs(loss.difference) >= Math.abs(difference) / 2;
      if (!isFall || losses.some(isTold)) return [];
      return [
        {
          task,
          from,
          to,
          chances: 1,
          wasTrained: false,
          mayBeForgetting: false,
          verdict: 'dipped',
          difference,
          test: test ?? undefined,
        },
      ];
    }),
  );
}

/** `samples` is by task. */
export function evidenceOf(report: Report, samples: readonly Sample[], control?: Control): Evidence {
  const { stages, tasks, peak } = report.study;
  const between = (task: number, from: number | undefined, to: number): Comparison | undefined =>
    from !== undefined && isComparable(report, from, to, task)
      ? compare(samples[task]!, from, to, report.tokensDiffer[task])
      : undefined;
  const steps = holmCorrected(
    stages.flatMap((_, stage) => tasks.map((_, task) => between(task, parentOf(stages, stage), stage))),
  );

  const questions = questionsOf(report);
  const chances = questions.map((question) => question.chances);
  const tests = holmCorrected(
    questions.map(({ task, from, to }) => between(task, from, to)),
    chances,
  );
  const likelihoods = holmCorrected(
    questions.map(({ task, from, to }) => compareLikelihoods(samples[task]!, from, to)),
    chances,
  );
  const testCount = tests.filter(Boolean).length;
  const findings = questions.map((question, index) => {
    const finding = judged(report, question, tests[index], testCount);
    const details = { likelihood: likelihoods[index], lostToForm: lostToForm(samples[question.task]!, question) };
    return { ...finding, ...details, control: controlled(report, finding, control) };
  });

  const byCell = stages.map((_, stage) => tasks.map((_, task) => steps[stage * tasks.length + task] ?? null));
  return {
    steps: byCell,
    floors: report.forgetting.map((value, stage) =>
      value === null
        ? null
        : noiseFloor(forgettingAt(matrixOf(report), stage, peak).terms, stage, samples, report.scores),
    ),
    findings: [
      ...findings,
      ...dips(report, byCell, findings).map((dip) => ({ ...dip, control: controlled(report, dip, control) })),
    ],
    controlPrecision: control?.precision,
  };
}
