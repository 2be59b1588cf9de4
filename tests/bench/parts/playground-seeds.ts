/** Trains the playground's methods with five seeds, and records them for the lesson. Delete its entries to train them again. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../../src/common/groups';
import { mean, range } from '../../../src/common/numbers';
import { judged } from '../../../src/lessons/gaps';
import { gapOverSeeds } from '../../../src/lessons/seeds';
import { defaultsFor, METHODS, queryOf, settingsIn } from '../../../src/playground/settings';
import { ROOT } from '../../support/paths';
import { openPlayground } from '../../support/playground';
import { printRows } from '../figures';

const FILE = join(ROOT, 'src/lessons/seeds.json');

/** Each base's first order is its default. The second of the untuned base is the lesson's, as is the joint base's first. */
const ORDERS = {
  untuned: [
    'spatial,unanswerable,captions',
    'captions,sign-captions,questions,reading,spatial',
    'reading,questions,unanswerable',
  ],
  joint: ['captions,unanswerable,spatial', 'spatial,captions,unanswerable', 'unanswerable,spatial,captions'],
};

export const SEEDED_SETTINGS = Object.entries(ORDERS).flatMap(([base, orders]) =>
  orders.flatMap((order, place) =>
    (place === 0 ? Object.keys(METHODS) : ['regularised', 'similarity']).flatMap((method) =>
      range(5).map((seed) => settingsIn(`base=${base}&order=${order}&method=${method}&seed=${seed}`)),
    ),
  ),
);

export async function seededRun(playground, settings) {
  const { stages, clashes } = (await playground.finish(settings)).view();
  const rounded = (value) => Number(value.toFixed(2));
  const similarities = clashes.flatMap(({ similarity }) => (similarity === undefined ? [] : rounded(similarity)));
  const { average, forgetting } = stages.at(-1);
  return {
    average: rounded(average),
    forgetting: rounded(forgetting),
    ...(similarities.length > 0 && { similarities }),
  };
}

export async function playgroundSeeds() {
  const [runs, playground] = [JSON.parse(readFileSync(FILE, 'utf8')), await openPlayground()];
  for (const settings of SEEDED_SETTINGS) {
    runs[queryOf(settings)] ??= await seededRun(playground, settings);
    const lines = Object.entries(runs).map(([query, run]) => `  "${query}": ${JSON.stringify(run)}`);
    writeFileSync(FILE, `{\n${lines.join(',\n')}\n}\n`);
  }

  const spread = (values) =>
    `${mean(values).toFixed(1)} (${Math.min(...values).toFixed(0)} to ${Math.max(...values).toFixed(0)})`;
  const usual = SEEDED_SETTINGS.filter(({ base, order }) => `${order}` === `${defaultsFor(base).order}`);
  const cellsOf = (all) =>
    Object.keys(ORDERS).flatMap((base) => {
      const own = all.filter((settings) => settings.base === base).map((settings) => runs[queryOf(settings)]);
      return ['average', 'forgetting'].map((metric) => spread(own.map((run) => run[metric])));
    });
  printRows(
    ['method', ...Object.keys(ORDERS).flatMap((base) => [`A_t, ${base}`, `F_t, ${base}`])],
    [...groupBy(usual, ({ method }) => method)].map(([method, all]) => [METHODS[method], ...cellsOf(all)]),
  );

  const pairs = Object.keys(METHODS)
    .slice(1)
    .map((method) => [method === 'similarity' ? 'regularised' : 'sequential', method]);
  const rows = Object.keys(ORDERS).flatMap((base) =>
    pairs.map((pair) => {
      const gaps = ['average', 'forgetting'].map((metric) => gapOverSeeds(runs, base, pair, metric));
      return [base, pair.toReversed().join(' less '), gaps[0].pairs.length, ...judged(gaps).map(({ text }) => text)];
    }),
  );
  console.log();
  printRows(['base', 'gap', 'runs', 'A_t', 'F_t'], rows);
  const similarities = Object.values(runs).flatMap((run) => run.similarities ?? []);
  console.log(
    `\nThe similarities have a mean of ${mean(similarities).toFixed(2)}, and reach ${Math.max(...similarities)}.`,
  );
}
