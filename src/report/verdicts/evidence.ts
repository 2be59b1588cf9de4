/** What the items say of each change: whether it is beyond noise, and else how many more would tell. */
import { groupBy } from '../../common/groups';
import { parentOf } from '../../study/sequences';
import { differenceBetween, MARGIN } from './change';
import { bestOf, forgettingAt } from '../../metrics/continual';
import { tested, testPairs, type PairTests, type Tested } from './families';
import { estimatedLoss, judged, leadOf, realLoss, type Finding } from './finding';
import { keyOf, questionsOf, type Pair, type Question } from './questions';
import { matrixOf, type Report } from '../report';
import { noiseFloor } from '../../metrics/statistics/noise-floor';
import { compare, compareLenient, compareLikelihoods, type Sample } from '../../metrics/statistics/samples';

export interface Evidence {
  /** By stage and task: the change from the stage that it comes after. */
  steps: ((Tested & Pick<PairTests, 'lenient'>) | null)[][];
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

const UNTESTED: PairTests = { correction: 1 };

/** A verdict survives if its interval, moved by what the rounding did to the change, still excludes zero. */
function controlled(report: Report, finding: Finding, control: Control | undefined): Finding['control'] {
  const [{ task, from, to, isLenient }, test] = [finding, leadOf(finding)];
  if (!control || !test?.isReal) return undefined;
  const samples = control.samples[task]!;
  const [rounded, finer] = [samples.rounded, samples.finer].map((one) =>
    isLenient ? compareLenient(one, from, to) : compare(one, from, to, report.tokensDiffer[task]),
  );
  if (!rounded || !finer) return undefined;
  const shift = finer.difference - rounded.difference;
  const survives = test.interval.every((end) => Math.sign(end + shift) === Math.sign(test.difference));
  return { items: finer.items, rounded: rounded.difference, finer: finer.difference, survives };
}

function lostToForm({ scores }: Sample, { from, to }: Pair): number | undefined {
  if (scores[to]?.[0]?.lenient === undefined) return undefined;
  return scores[to].filter(({ score, lenient = score }, item) => {
    const before = scores[from]?.[item]!.score ?? NaN;
    return score < before && lenient >= before;
  }).length;
}

/** Of one task along one sequence. A peak or a step is picked from many, and is kept only if it adds a loss. */
function findingsAlong(report: Report, questions: readonly Question[], tests: Map<string, PairTests>): Finding[] {
  const judge = (question: Question): Finding => judged(report, question, tests.get(keyOf(question)) ?? UNTESTED);
  const of = (role: Question['role']): Question[] => questions.filter((one) => one.role === role);
  // With no error bars, the scores alone pick the peak and the steps that matter. That spares a long sequence most work.
  const isBare = questions.every((one) => !tests.has(keyOf(one)));
  const fall = ({ task, from, to }: Question): number =>
    estimatedLoss(report, { task, from, to, difference: differenceBetween(report, from, to, task) });
  const tried = [...of('peak'), ...of('retention')];
  const [ends, peaks] = [
    of('ends').map(judge),
    (isBare && tried.length > 0 ? [tried[bestOf([...tried.keys()], (at) => fall(tried[at]!))!]!] : tried).map(judge),
  ];
  const highest = [realLoss, estimatedLoss].flatMap((lossOf) => {
    const losses = peaks.map((peak) => lossOf(report, peak));
    const best = bestOf([...losses.keys()], (index) => losses[index]!);
    const isLarger = best !== undefined && losses[best]! > Math.max(0, ...ends.map((end) => lossOf(report, end)));
    return isLarger ? peaks[best]! : [];
  });
  const isCovered = (step: Question, loss: number): boolean =>
    [...ends, ...highest].some((one) => one.from < step.to && realLoss(report, one) >= loss);
  const steps = of('step').filter((step) => !isBare || (fall(step) > MARGIN.points && !isCovered(step, fall(step))));
  const dips = steps.map(judge).filter((step) => {
    const loss = realLoss(report, step);
    // With no error bars, a long sequence has many small falls that mean nothing.
    return loss > (step.test ? 0 : MARGIN.points) && !isCovered(step, loss);
  });
  return [
    ...ends,
    ...of('learning').map(judge),
    ...highest,
    ...dips.map((dip): Finding => ({ ...dip, verdict: 'dipped' })),
  ];
}

/** `samples` is by task. */
export function evidenceOf(report: Report, samples: readonly Sample[], control?: Control): Evidence {
  const { stages, tasks, peak } = report.study;
  const questions = questionsOf(report);
  const isTestable = samples.map(({ scores, totals }) => totals !== undefined || scores.some((own) => own?.length));
  const tests = testPairs(report, samples, questions.filter(([first]) => first && isTestable[first.task]).flat());
  const found = questions
    .filter(([first]) => first && !report.tasks[first.task]!.isPart)
    .flatMap((own) => findingsAlong(report, own, tests));
  const findings = Array.from(groupBy(found, keyOf), ([key, alike]): Finding => {
    const finding = alike.find(({ role }) => role === 'ends') ?? alike[0]!;
    const sample = samples[finding.task]!;
    const likelihood = compareLikelihoods(sample, finding.from, finding.to);
    return {
      ...finding,
      likelihood: likelihood && tested(likelihood, likelihood.p * (tests.get(key) ?? UNTESTED).correction),
      lostToForm: lostToForm(sample, finding),
      control: controlled(report, finding, control),
    };
  });
  return {
    steps: stages.map((_, to) =>
      tasks.map((_, task) => {
        const { test, lenient } = tests.get(keyOf({ task, from: parentOf(stages, to) ?? to, to })) ?? {};
        return test ? { ...test, lenient } : null;
      }),
    ),
    floors: report.forgetting.map((value, stage) =>
      value === null || samples.every(({ scores }) => !scores[stage]?.length)
        ? null
        : noiseFloor(forgettingAt(matrixOf(report), stage, peak).terms, stage, samples, report.scores),
    ),
    findings,
    controlPrecision: control?.precision,
  };
}
