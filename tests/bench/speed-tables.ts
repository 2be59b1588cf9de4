/** Prints what speed.ts recorded. A table has the rows and columns that were run. */
import { availableParallelism } from 'node:os';
import { median, sum } from '../../src/common/numbers';
import { count } from '../../src/common/words';
import { gaps, PARITY } from '../support/parity';
import { megabytes, printRows, threeDigits, timesAsFast, verdict, withSpread } from './figures';
import { BATCHES, secondsOf, WORKLOADS } from './workloads';

const NAMES = { cli: 'command line', chromium: 'Chromium', peer: 'peer' };
const PLACES = ['cli', 'chromium'];
const PRECISIONS = ['f32', 'q8', 'q4'];
const SAME_TEXT_SHARE = 0.9;

const runsOf = (runs, wanted) =>
  runs.filter((run) => Object.entries(wanted).every(([key, value]) => run[key] === value));

const timesOf = (runs, workload, column) =>
  runsOf(runs, { study: workload.study, ...column }).map((run) => secondsOf(workload, run));

function columnsOf(runs, contenders: string[]) {
  return contenders
    .flatMap((contender) => PRECISIONS.map((precision) => ({ contender, precision })))
    .filter((column) => runsOf(runs, column).length > 0);
}

const headingOf = ({ contender, precision }) => `${NAMES[contender]} ${precision}`;

function section(caption: string, heading: string[], rows: string[][]) {
  if (rows.length === 0 || heading.length === 1) return;
  console.log(`\n${caption}\n`);
  printRows(heading, rows);
}

function printMethod({ runs, stages, rows }) {
  const rounds = columnsOf(runs, [...PLACES, 'peer']).map(
    (column) => `${headingOf(column)} ${new Set(runsOf(runs, column).map(({ round }) => round)).size}`,
  );
  const devices = PLACES.flatMap((contender) => [
    ...new Set(runsOf(runs, { contender }).map(({ browser = NAMES.cli, device }) => `${browser}: ${device}`)),
  ]);
  console.log(
    `Medians of alternating runs with empty response caches, then lowest to highest. Runs: ${rounds.join(', ')}.`,
  );
  console.log(`${[...devices, `peer: ${count(availableParallelism(), 'thread')}`].join('; ')}.`);
  console.log(`Every contender runs first.study.json with ${count(stages, 'stage')} of its 2.`);
  if (rows)
    console.log(`Each task is cut to its first ${count(rows, 'row')}, so these are not the benchmark's figures.`);
  console.log("A task's time runs from the requests' text to their responses, for one stage, without loading.");
  console.log("The whole process has Python's start for the peer, and the server's and the browser's for Chromium.");
}

function printRatios(runs, workloads) {
  if (runsOf(runs, { contender: 'peer' }).length === 0) return;
  const columns = columnsOf(runs, PLACES);
  section(
    'Times as fast as the peer in float32: lm-evaluation-harness, or transformers for images.',
    ['work', ...columns.map(headingOf)],
    workloads.map((workload) => {
      const peer = timesOf(runs, workload, { contender: 'peer' });
      return [workload.name, ...columns.map((column) => timesAsFast(peer, timesOf(runs, workload, column)))];
    }),
  );
}

function printSeconds(runs, workloads) {
  const columns = columnsOf(runs, [...PLACES, 'peer']);
  section(
    'Seconds.',
    ['work', ...columns.map(headingOf), "peer's batch"],
    workloads.map((workload) => [
      workload.name,
      ...columns.map((column) => withSpread(timesOf(runs, workload, column))),
      workload.tasks?.map((task) => BATCHES[task]).join(', ') ?? '',
    ]),
  );
}

function printArithmetic({ runs, peaks, stages }, workloads, arithmetic) {
  const columns = columnsOf(runs, PLACES);
  const peakOf = ({ contender, precision }) => peaks[contender]?.[precision];
  const rows = workloads.flatMap((workload) => {
    const [{ tasks }] = runsOf(runs, { study: workload.study });
    const counts = (workload.tasks ?? tasks).map((task) => arithmetic[task]);
    if (counts.includes(undefined)) return [];
    const total = (key: string) => sum(counts.map((own) => own[key])) * (workload.tasks ? 1 : stages);
    const gigaflop = total('operations') / 1e9;
    const cells = columns.map((column) => {
      const [rate, peak] = [gigaflop / median(timesOf(runs, workload, column)), peakOf(column)];
      return rate ? threeDigits(rate) + (peak ? ` (${Math.round((100 * rate) / peak)}%)` : '') : '';
    });
    return [[workload.name, total('tokens'), threeDigits(gigaflop), ...cells]];
  });
  const peakRow = [
    'matrix-multiply peak',
    '',
    '',
    ...columns.map((column) => (peakOf(column) ? threeDigits(peakOf(column)) : '')),
  ];
  if (columns.length === 0) return;
  section(
    'GFLOP/s of useful arithmetic, after prefix sharing, and their share of the peak: onnxruntime-node on a large\n' +
      'float32 product, or our WASM kernel alone at that precision. ' +
      "Generated answers are counted at the length of the reference's.",
    ['work', 'tokens', 'GFLOP', ...columns.map(headingOf)],
    [...rows, peakRow],
  );
}

function printLoading(runs) {
  const rows = columnsOf(runsOf(runs, { study: 'first' }), PLACES).map((column) => [
    headingOf(column),
    withSpread(runsOf(runs, { study: 'first', ...column }).map(({ loading }) => loading[0])),
  ]);
  section('Seconds until a cached 135M checkpoint is ready to score.', ['where', 'seconds'], rows);
}

export function parityOf(items, expected) {
  const wanted = expected.flat(2);
  if (wanted[0].text !== undefined) {
    const same = items.flat(2).filter(({ text }, item) => text === wanted[item].text).length;
    return { found: `the same text for ${same} of ${wanted.length}`, isMet: same >= SAME_TEXT_SHARE * wanted.length };
  }
  const { choice, token, scoredOtherwise } = gaps(items, expected);
  return {
    found: `${choice.toPrecision(1)} nats a choice, ${token.toPrecision(1)} a token, ${scoredOtherwise} scored otherwise`,
    isMet: choice <= PARITY.choice && token <= PARITY.token && scoredOtherwise === 0,
  };
}

function printParityAndMemory(runs, references) {
  const rows = Object.entries(references).flatMap(([study, { expected }]) =>
    columnsOf(runsOf(runs, { study }), [...PLACES, 'peer']).map((column) => {
      const own = runsOf(runs, { study, ...column });
      const { found, isMet } = parityOf(own[0].items, expected);
      return [
        study,
        headingOf(column),
        found,
        column.precision === 'f32' ? verdict(isMet) : '',
        own[0].peakBytes ? megabytes(own) : '',
      ];
    }),
  );
  section(
    "Against the reference's results, and the highest resident memory of the process or the tab.",
    ['study', 'contender', 'against the reference', 'parity', 'peak memory'],
    rows,
  );
}

function printTab(runs) {
  const inTab = runsOf(runs, { contender: 'chromium' });
  if (inTab.length === 0) return;
  console.log();
  const longest = Math.max(...inTab.map(({ longestTaskMs }) => longestTaskMs));
  console.log(`Longest task on the page's thread: ${longest ? `${Math.round(longest)} ms` : 'under 50 ms'}.`);
}

export function printSpeed(record, references, arithmetic) {
  const { runs } = record;
  const workloads = WORKLOADS.filter(({ study }) => columnsOf(runsOf(runs, { study }), [...PLACES, 'peer']).length > 0);
  printMethod(record);
  printRatios(runs, workloads);
  printSeconds(runs, workloads);
  printArithmetic(record, workloads, arithmetic);
  printLoading(runs);
  printParityAndMemory(runs, references);
  printTab(runs);
}
