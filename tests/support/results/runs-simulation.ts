/** Samples of data sets whose rows are sorted, and whose true scores are known because every row has one. */
import { mean, range } from '../../../src/common/numbers';
import { sampleRows, sampleRuns } from '../../../src/data/sample';
import { clustersOf, compare, intervalsOf } from '../../../src/metrics/statistics/samples';
import { seeded } from './results';

const GROUP_ROWS = 100;
const KINDS = 8;
/** The share of items that the second stage draws anew. */
const CHURN = 0.17;
const DROP = 0.3;

/** Each gives every row a number from 0 to 1, on which its difficulty and its change depend. */
export const ORDERS = {
  shuffled: (rows: number, random: () => number) => range(rows).map(random),
  'sorted by kind of question'(rows: number, random: () => number) {
    const [ends, traits] = [range(KINDS - 1).map(() => rows * random()), range(KINDS).map(random)];
    return range(rows).map((row) => traits[ends.filter((end) => end < row).length]);
  },
  'sorted by difficulty': (rows: number) => range(rows).map((row) => row / rows),
};

/** Rows are right from 30% to 90% of the time. Some gain up to 15 points while others lose as many, besides `drop`. */
function stagesOf(traits: number[], drop: number, random: () => number) {
  const [usual, luck] = [mean(traits), traits.map(random)];
  const before = traits.map((trait, row) => luck[row] < 0.3 + 0.6 * trait);
  const after = traits.map(
    (trait, row) => (random() < CHURN ? random() : luck[row]) < 0.3 + 0.6 * trait - 0.3 * (trait - usual) - drop,
  );
  return [before, after].map((stage) =>
    stage.map((isRight, row) => ({ id: String(row), score: 100 * Number(isRight) })),
  );
}

export interface RunsDesign {
  order: string;
  groups: number;
  items: number;
  /** "runs as rows" draws runs, and analyses them as if they were single rows. */
  sampling: 'rows' | 'runs' | 'runs as rows';
}

/** All in per cent, but the width, which is in points. */
export function runRates({ order, groups, items, sampling }: RunsDesign, studies: number) {
  const random = seeded(groups + items);
  const covers = ([low, high], value: number) => 100 * Number(low <= value && value <= high);
  const found = { scores: [], changes: [], falseAlarms: [], power: [], width: [] };
  for (let seed = 0; seed < studies; seed++) {
    const runs = sampleRuns(range(groups).fill(GROUP_ROWS), items, seed);
    const drawn =
      sampling === 'rows'
        ? sampleRows(groups * GROUP_ROWS, items, seed)
        : runs.map(({ group, row }) => group * GROUP_ROWS + row);
    const clusters = sampling === 'runs' ? clustersOf(runs.map(({ group }) => String(group))) : undefined;
    const sampleOf = (stages) => ({ scores: stages.map((all) => drawn.map((row) => all[row])), clusters });
    const traits = ORDERS[order](groups * GROUP_ROWS, random);

    const steady = stagesOf(traits, 0, random);
    const [before, after] = steady.map((all) => mean(all.map(({ score }) => score)));
    const sample = sampleOf(steady);
    const [{ interval }, change] = [intervalsOf(sample.scores[0], sample), compare(sample, 0, 1)];
    found.scores.push(covers(interval, before));
    found.width.push(interval[1] - interval[0]);
    found.changes.push(covers(change.interval, after - before));
    found.falseAlarms.push(100 * Number(change.p < 0.05));
    found.power.push(100 * Number(compare(sampleOf(stagesOf(traits, DROP, random)), 0, 1).p < 0.05));
  }
  return Object.fromEntries(Object.entries(found).map(([name, values]) => [name, mean(values)]));
}
