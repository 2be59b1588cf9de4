/** Studies of five tasks with known true scores, put through the whole report. */
import { mean, range } from '../../../src/common/numbers';
import { reportOf } from '../../../src/report/report-of';
import { scoredResult, seeded } from './results';

const LEVELS = [0.2, 0.4, 0.55, 0.7, 0.85];
/** The share of items that each stage draws anew. About 14% then flip between two stages. */
const CHURN = 0.17;
const QUESTIONS_AN_IMAGE = 2;
/** The share of known answers that come in the wrong form. */
const WRONG_FORM = 0.3;
const [DROPPED_TASK, DROP] = [3, 10];

/** Each gives the stage that learns a task. */
export const SCENARIOS = {
  'known from the start': () => 0,
  'near zero until learned': (task: number, stages: number) => Math.floor((task * (stages - 1)) / 4),
};

export const SCORES = ['right or wrong', 'graded', 'strict and lenient'] as const;

export interface Design {
  scenario: string;
  scores: (typeof SCORES)[number];
  items: number;
  stages: number;
}

/** `drop` is taken from one task at the last stage. Graded items come two to an image, and share its difficulty. */
function simulate(random: () => number, { scenario, scores: kind, items, stages }: Design, drop: number) {
  const taughtAt = (task: number) => SCENARIOS[scenario](task, stages);
  const known = range(5).map((task) =>
    range(stages).map(
      (stage) =>
        100 * (stage < taughtAt(task) ? 0.02 : LEVELS[task]) -
        (task === DROPPED_TASK && stage === stages - 1 ? drop : 0),
    ),
  );
  const group = kind === 'graded' ? QUESTIONS_AN_IMAGE : 1;
  const churned = (usual: number[]) => usual.map((own) => (random() < CHURN ? random() : own));
  const scores = known.map((levels) => {
    const [difficulty, form] = [range(items / group).map(random), range(items).map(random)];
    return levels.map((percent) => {
      const [now, formNow] = [churned(difficulty), churned(form)];
      return range(items).map((item) => {
        const isKnown = now[Math.floor(item / group)] < percent / 100;
        if (kind === 'right or wrong') return isKnown ? 100 : 0;
        if (kind === 'strict and lenient') return isKnown ? [formNow[item] < WRONG_FORM ? 0 : 100, 100] : [0, 0];
        // Some known answers lose 30 points and some unknown ones gain as many, so that the mean stays.
        const isPartial = random() < (isKnown ? 100 - percent : percent) / 200;
        return isKnown ? 100 - 30 * Number(isPartial) : 30 * Number(isPartial);
      });
    });
  });
  const learned = range(stages).map((stage) => range(5).filter((task) => taughtAt(task) === stage));
  return {
    truth: known.map((levels) => levels.map((level) => level * (kind === 'strict and lenient' ? 1 - WRONG_FORM : 1))),
    report: reportOf(scoredResult(scores, learned, { images: group > 1 ? group : 0 })),
  };
}

/** All in per cent. */
export function rates(design: Design, studies: number) {
  const random = seeded(design.items);
  const last = design.stages - 1;
  const covers = ([low, high], value: number) => Number(low <= value && value <= high);
  const found = { scores: [], changes: [], falseLosses: [], falseGains: [], aboveFloor: [], power: [] };
  for (let study = 0; study < studies; study++) {
    const { truth, report } = simulate(random, design, 0);
    const { steps, findings, floors } = report.evidence;
    truth.forEach((levels, task) =>
      levels.forEach((value, stage) => {
        found.scores.push(covers(report.cells[stage][task].interval, value));
        if (stage > 0) found.changes.push(covers(steps[stage][task].interval, value - levels[stage - 1]));
      }),
    );
    const isFalse = (...verdicts: string[]) =>
      findings.some(
        ({ verdict, task, from, to }) => verdicts.includes(verdict) && truth[task][from] === truth[task][to],
      );
    found.falseLosses.push(Number(isFalse('forgotten', 'worse', 'dipped')));
    found.falseGains.push(Number(isFalse('learned', 'better')));
    found.aboveFloor.push(Number(report.forgetting[last] > floors[last]));
    const dropped = simulate(random, design, DROP).report.evidence.findings;
    found.power.push(Number(dropped.some(({ verdict, task }) => verdict === 'forgotten' && task === DROPPED_TASK)));
  }
  return Object.fromEntries(Object.entries(found).map(([name, hits]) => [name, 100 * mean(hits)]));
}

/** Two stages leave no room to learn a task and then to forget it. */
export const DESIGNS: Design[] = Object.keys(SCENARIOS).flatMap((scenario) => [
  ...SCORES.flatMap((scores) => [50, 500].map((items) => ({ scenario, scores, items, stages: 5 }))),
  ...(scenario === 'known from the start' ? [2, 5, 20] : [5, 20]).map((stages) => ({
    scenario,
    scores: SCORES[0],
    items: 200,
    stages,
  })),
]);
