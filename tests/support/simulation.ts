/** Studies of five stages and five tasks with known true scores, put through the whole report. */
import { mean, range } from '../../src/numbers';
import { reportOf } from '../../src/run/report';
import { scoredResult, seeded } from './results';

const LEVELS = [0.2, 0.4, 0.55, 0.7, 0.85];
/** The share of items that each stage draws anew. About 14% then flip between two stages. */
const CHURN = 0.17;
const QUESTIONS_AN_IMAGE = 2;

export const SCENARIOS = {
  'known from the start': { learned: [range(5), [], [], [], []], level: (task: number) => LEVELS[task] },
  'near zero until learned': {
    learned: range(5).map((task) => [task]),
    level: (task: number, stage: number) => (stage < task ? 0.02 : LEVELS[task]),
  },
};

/** `drop` is taken from task 3 at the last stage. Graded items come two to an image, and share its difficulty. */
function simulate(random: () => number, scenario: string, items: number, isGraded: boolean, drop: number) {
  const { learned, level } = SCENARIOS[scenario];
  const truth = range(5).map((task) =>
    range(5).map((stage) => 100 * level(task, stage) - (task === 3 && stage === 4 ? drop : 0)),
  );
  const scores = truth.map((levels) => {
    const group = isGraded ? QUESTIONS_AN_IMAGE : 1;
    const difficulty = range(items / group).map(random);
    return levels.map((percent) => {
      const now = difficulty.map((own) => (random() < CHURN ? random() : own));
      return range(items).map((item) => {
        const isKnown = now[Math.floor(item / group)] < percent / 100;
        if (!isGraded) return isKnown ? 100 : 0;
        // Some known answers lose 30 points and some unknown ones gain as many, so that the mean stays.
        const isPartial = random() < (isKnown ? 100 - percent : percent) / 200;
        return isKnown ? 100 - 30 * Number(isPartial) : 30 * Number(isPartial);
      });
    });
  });
  return { truth, report: reportOf(scoredResult(scores, learned, { images: isGraded ? QUESTIONS_AN_IMAGE : 0 })) };
}

export function rates(scenario: string, items: number, isGraded: boolean, studies: number) {
  const random = seeded(items);
  const covers = ([low, high], value: number) => Number(low <= value && value <= high);
  const found = { scores: [], changes: [], falseForgetting: [], aboveFloor: [], power: [] };
  for (let study = 0; study < studies; study++) {
    const { truth, report } = simulate(random, scenario, items, isGraded, 0);
    const { steps, findings, floors } = report.evidence;
    truth.forEach((levels, task) =>
      levels.forEach((value, stage) => {
        found.scores.push(covers(report.cells[stage][task].interval, value));
        if (stage > 0) found.changes.push(covers(steps[stage][task].interval, value - levels[stage - 1]));
      }),
    );
    found.falseForgetting.push(
      Number(findings.some(({ verdict }) => ['forgotten', 'worse', 'dipped'].includes(verdict))),
    );
    found.aboveFloor.push(Number(report.forgetting[4] > floors[4]));
    const dropped = simulate(random, scenario, items, isGraded, 10).report.evidence.findings;
    found.power.push(Number(dropped.some(({ verdict, task }) => verdict === 'forgotten' && task === 3)));
  }
  return Object.fromEntries(Object.entries(found).map(([name, hits]) => [name, 100 * mean(hits)]));
}
