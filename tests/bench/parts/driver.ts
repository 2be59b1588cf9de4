/** What ten times the items or stages cost around the model: planning, storing, live reports and saving. */
import { range, sum } from '../../../src/common/numbers';
import { copyModel } from '../../support/models/checkpoints';
import { jsonLines } from '../../support/results/predictions';
import { write } from '../../support/studies';
import { inChromium, onCommandLine } from '../contenders';
import { printRows, threeDigits } from '../figures';

const SIZES = [
  { items: 200, stages: 2 },
  { items: 2000, stages: 2 },
  { items: 20_000, stages: 2 },
  { items: 500, stages: 4 },
  { items: 500, stages: 40 },
];

const PLACES = { cli: onCommandLine, chromium: inChromium };

function tinyStudyOf({ items, stages }) {
  const rows = range(items).map((row) => ({ question: `${row}?`, choices: ['a', 'b'], answer: 'AB'[row % 2] }));
  return {
    // Their configs differ, so that each is loaded and run.
    stages: range(stages).map((stage) => ({ name: `stage-${stage}`, model: copyModel('tied-bf16', { stage }) })),
    tasks: [{ name: 'quiz', benchmark: 'multiple_choice', data: write('quiz.jsonl', jsonLines(rows)) }],
  };
}

export async function driverBench(contenders: string[]) {
  const rows = [];
  for (const place of contenders.filter((contender) => contender in PLACES)) {
    for (const size of SIZES) {
      const { whole, total = whole, seconds, loading, browser } = await PLACES[place](tinyStudyOf(size));
      const [scoring, loads] = [sum(seconds.flat()), sum(loading)];
      const times = [total, scoring, loads, total - scoring - loads].map(threeDigits);
      rows.push([browser ?? 'command line', size.items, size.stages, ...times]);
    }
  }
  console.log('A tiny model on very short questions, one run each, in seconds.\n');
  printRows(['where', 'items', 'stages', 'whole run', 'scoring', 'loading', 'all else'], rows);
}
