/** Picks the pairs of stages to compare, tests each pair once, and keeps the findings that say something new. */
import { groupBy } from '../../common/groups';
import { bestOf, forgettingAt, peakCandidates } from '../../metrics/continual';
import { ALPHA, holm } from '../../metrics/statistics/inference';
import { noiseFloor } from '../../metrics/statistics/noise-floor';
import {
  compare,
  compareLenient,
  compareLikelihoods,
  compareRests,
  jointP,
  lenientDiverges,
  type Comparison,
  type Sample,
} from '../../metrics/statistics/samples';
import { parentOf, sequencesOf } from '../../study/sequences';
import { isAbility, isCheckup, isDrift, isPerplexity, languageOf, type Study } from '../../study/study';
import { isComparable, isLacking, isTrained, matrixOf, setupDifferences, trainedAt } from '../report';
import type { Evidence, Finding, Pair, Report, Tested } from '../report';
import { differenceBetween, MARGIN } from './change';
import { estimatedLoss, judged, mainTestOf, realLoss, type PairTests, type Question } from './finding';

/**
 * The two-sided level of each family of tests. The ends of the sequences have their own, so checkpoints between them
 * cannot change their verdicts. Noise gives a false loss with at most half the sum of the first three levels.
 */
const LEVELS = { ends: ALPHA, retention: 0.02, between: 0.01, parts: ALPHA, export: ALPHA, shipped: ALPHA };

/** The share of each level that one look at a running training gets. The shares of all looks add up to 1. */
export const lookShare = ({ look }: Study): number => (look === undefined ? 1 : 1 / (look * (look + 1)));

const UNTESTED: PairTests = { correction: 1 };

const keyOf = ({ task, from, to }: Pair): string => `${task} ${from} ${to}`;

/** `samples` is by task. `control` gives a task's repeated items at the study's precision and at the higher one. */
export function evidenceOf(report: Report, samples: readonly Sample[], control?: (task: number) => Sample[]): Evidence {
  const { stages, tasks, peak } = report.study;
  const questions = sequencesOf(stages)
    .map((path) => path.filter((stage) => isTrained(report, stage)))
    .flatMap((path) => tasks.map((_, task) => questionsAlong(report, path, task)));
  const ofExports = stages.flatMap((_, stage) => exportQuestions(report, stage));
  const isTestable = samples.map(({ scores, totals }) => totals !== undefined || scores.some((own) => own?.length));
  const tests = testPairs(
    report,
    samples,
    [...questions.flat(), ...ofExports].filter(({ task }) => isTestable[task]),
  );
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
      control: control && mainTestOf(finding)?.isReal ? controlled(report, finding, control(finding.task)) : undefined,
    };
  });
  const steps = stages.map((_, to) =>
    tasks.map((_, task) => {
      const { test, lenient } =
        tests.get(keyOf({ task, from: trainedAt(report, parentOf(stages, to) ?? to), to })) ?? UNTESTED;
      return test ? { ...test, lenient } : null;
    }),
  );
  const floors = report.forgetting.map((value, stage) =>
    value === null || samples.every(({ scores }) => !scores[stage]?.length)
      ? null
      : noiseFloor(forgettingAt(matrixOf(report), stage, peak).terms, stage, samples, report.scores),
  );
  const exports = ofExports.map((question): Finding => {
    const finding = judged(report, question, tests.get(keyOf(question)) ?? UNTESTED);
    const isControlled = control && mainTestOf(finding)?.isReal;
    return { ...finding, control: isControlled ? controlled(report, finding, control(finding.task)) : undefined };
  });
  return { steps, floors, findings, ...(exports.length > 0 && { exports }) };
}

/** An export is compared with its source, and also with the first stage, since a limit is about what ships. */
function exportQuestions(report: Report, to: number): Question[] {
  const { exportOf } = report.stages[to]!;
  if (exportOf === undefined) return [];
  return report.study.tasks.flatMap((entry, task) => {
    const isAsked = (from: number): boolean =>
      [from, to].every((stage) => report.scores[stage]![task] !== null) &&
      setupDifferences(report, from, to, task).length === 0 &&
      isComparable(report, from, exportOf, task);
    if (isDrift(entry) || isLacking(report, task) || report.tasks[task]!.isPart) return [];
    const question = { task, to, role: 'export', wasTrained: false, mayBeForgetting: false } as const;
    return [...new Set([exportOf, 0])].filter(isAsked).map((from) => ({ ...question, from }));
  });
}

/** The pairs to compare for one task along one sequence. A pair may be listed in several roles. */
function questionsAlong(report: Report, sequence: readonly number[], task: number): Question[] {
  const { stages, tasks, transfer, peak } = report.study;
  const entry = tasks[task]!;
  const scored = sequence.filter((stage) => report.scores[stage]![task] !== null);
  const last = scored.at(-1);
  if (last === undefined || isLacking(report, task)) return [];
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
  // An ability counts against the base alone: to lose what an earlier checkpoint gained by accident is no harm.
  if (isDrift(entry) || (isAbility(entry) && isCheckup(report.study))) return ends;
  const steps = scored.flatMap((stage, index) => ask('step', scored[index - 1], stage));
  if (transfer) return [...ends, ...steps];
  const untaught = scored.findLast((stage) => stage < (learners[0] ?? 0));
  const taught = scored.findLast((stage) => learners.includes(stage));
  const peaks = peakCandidates(matrixOf(report), sequence, task, peak).flatMap((stage) => ask('peak', stage, last));
  return [...ends, ...ask('learning', untaught, taught), ...ask('retention', taught, last), ...peaks, ...steps];
}

function tested(comparison: Comparison, adjustedP: number): Tested {
  return { ...comparison, adjustedP: Math.min(1, adjustedP), isReal: adjustedP < ALPHA };
}

/** Tests each pair, and applies Holm's correction within its family. The parts of a task group get no verdicts. */
function testPairs(report: Report, samples: readonly Sample[], questions: readonly Question[]): Map<string, PairTests> {
  const isPart = ({ task }: Question): boolean => report.tasks[task]!.isPart === true;
  const asked = questions.filter((question) => question.role === 'step' || !isPart(question));
  const levelOf = (alike: readonly Question[]): keyof typeof LEVELS => {
    const [{ from, to }] = alike as [Question];
    if (!isTrained(report, to)) return from === trainedAt(report, to) ? 'export' : 'shipped';
    const role = (['ends', 'retention'] as const).find((own) => alike.some((one) => one.role === own));
    return isPart(alike[0]!) ? 'parts' : (role ?? 'between');
  };
  const tests = new Map<string, PairTests>();
  for (const [family, pairs] of groupBy(groupBy(asked, keyOf).values(), levelOf)) {
    const compared = pairs.map(([pair]) => {
      const { task, from, to } = pair!;
      const [sample, inBits] = [samples[task]!, report.tokensDiffer[task]!];
      const strict = compare(sample, from, to, inBits);
      const lenient = strict && lenientDiverges(sample, from, to) ? compareLenient(sample, from, to) : undefined;
      const rest = compareRests(sample, from, to, inBits);
      const pValues = [strict ? jointP(strict, rest) : [], lenient?.p ?? []].flat();
      return { key: keyOf(pair!), strict, lenient, rest, pValues };
    });
    const [adjusted, scale] = [
      holm(compared.flatMap(({ pValues }) => pValues)),
      ALPHA / LEVELS[family] / lookShare(report.study),
    ];
    let next = 0;
    for (const { key, strict, lenient, rest } of compared) {
      const [test, second] = [strict, lenient].map((own) => own && tested(own, adjusted[next++]! * scale));
      tests.set(key, { test, lenient: second, withoutFirstToken: rest, correction: adjusted.length * scale });
    }
  }
  return tests;
}

/** The findings of one task along one sequence. A peak or a step is kept only if it shows a loss that the ends do not. */
function findingsAlong(report: Report, questions: readonly Question[], tests: Map<string, PairTests>): Finding[] {
  const judge = (question: Question): Finding => judged(report, question, tests.get(keyOf(question)) ?? UNTESTED);
  const asked = (role: Question['role']): Question[] => questions.filter((one) => one.role === role);
  // With no error bars, the scores alone pick the peak and the steps to judge. That saves most work on a long sequence.
  const isUntested = questions.every((one) => !tests.has(keyOf(one)));
  const fall = ({ task, from, to }: Question): number =>
    estimatedLoss(report, { task, from, to, difference: differenceBetween(report, from, to, task) });

  const ends = asked('ends').map(judge);
  const candidates = [...asked('peak'), ...asked('retention')];
  const peaks = (isUntested ? [bestOf(candidates, fall) ?? []].flat() : candidates).map(judge);
  const highest = [realLoss, estimatedLoss].flatMap((lossOf) => {
    const best = bestOf(peaks, (peak) => lossOf(report, peak));
    return best && lossOf(report, best) > Math.max(0, ...ends.map((end) => lossOf(report, end))) ? best : [];
  });
  const isNew = (step: Question, loss: number, least: number): boolean =>
    loss > least && ![...ends, ...highest].some((one) => one.from < step.to && realLoss(report, one) >= loss);
  // An untested step must pass the margin, since a long sequence has many small falls that mean nothing.
  const dips = asked('step')
    .filter((step) => !isUntested || isNew(step, fall(step), MARGIN.points))
    .map((step): Finding => ({ ...judge(step), verdict: 'dipped' }))
    .filter((step) => isNew(step, realLoss(report, step), step.test ? 0 : MARGIN.points));
  return [...ends, ...asked('learning').map(judge), ...highest, ...dips];
}

/** A verdict survives the control if its interval, shifted by the effect of quantization, still excludes zero. */
function controlled(report: Report, finding: Finding, samples: readonly Sample[]): Finding['control'] {
  const [{ task, from, to, isLenient }, test] = [finding, mainTestOf(finding)!];
  const [quantized, finer] = samples.map((one) =>
    isLenient ? compareLenient(one, from, to) : compare(one, from, to, report.tokensDiffer[task]),
  );
  if (!quantized || !finer) return undefined;
  const shift = finer.difference - quantized.difference;
  const survives = (test.uncut ?? test.interval).every((end) => Math.sign(end + shift) === Math.sign(test.difference));
  return { items: finer.items, rounded: quantized.difference, finer: finer.difference, survives };
}

function lostToForm({ scores }: Sample, { from, to }: Pair): number | undefined {
  if (scores[to]?.[0]?.lenient === undefined) return undefined;
  return scores[to].filter(({ score, lenient = score }, item) => {
    const before = scores[from]?.[item]!.score ?? NaN;
    return score < before && lenient >= before;
  }).length;
}
