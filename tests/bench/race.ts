/** One study in the harness, on the command line and in Chromium, one after another and with empty response caches. */
import { write } from '../support/studies';
import { inChromium, inHarness, onCommandLine } from './contenders';

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const perStage = (values: number[]) => values.reduce((a, b) => a + b) / values.length;

export const megabytes = (runs) => `${Math.round(Math.max(...runs.map((run) => run.peakBytes)) / 1e6)} MB`;

export function printRows(heading: string[], rows: string[][]) {
  for (const cells of [heading, heading.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}

/** Without `python` there is no peer, and so no ratio. */
export async function race(study, rounds: number, python: string | false, precisions: string[]) {
  const each = (place: string, run) =>
    Object.fromEntries(precisions.map((precision) => [`${place} ${precision}`, () => run({ ...study, precision })]));
  const contenders = {
    ...each('command line', onCommandLine),
    ...each('Chromium', inChromium),
    ...(python && { harness: () => inHarness(python, write('study.json', study)) }),
  };
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    for (const [name, contender] of Object.entries(contenders)) {
      console.error(`run ${round}: ${name}`);
      runs[name].push(await contender());
    }
  }

  const measures = [
    ...study.tasks.map(({ name }, task) => [name, (run) => perStage(run.seconds.map((row) => row[task]))]),
    ['loading', (run) => run.loading && perStage(run.loading)],
    ['whole run', (run) => run.total],
  ];
  const rows = measures.map(([label, measure]) => {
    const peer = runs.harness && median(runs.harness.map(measure));
    const cells = Object.entries(runs).map(([name, own]) => {
      const seconds = median(own.map(measure));
      const ratio = peer && name !== 'harness' ? ` (${(peer / seconds).toPrecision(peer / seconds < 1 ? 2 : 3)}×)` : '';
      return seconds ? seconds.toFixed(1) + ratio : '';
    });
    return [label, ...cells];
  });
  const inTab = precisions.map((precision) => runs[`Chromium ${precision}`]);
  console.log(
    `Seconds a stage, median of ${rounds}, and times as fast as the harness. ${inTab[0][0].browser} on WASM.\n`,
  );
  printRows(['work', ...Object.keys(runs)], rows);
  const longest = Math.max(...inTab.flat().map((run) => run.longestTaskMs));
  console.log(`\nTab's peak: ${inTab.map((own, index) => `${megabytes(own)} at ${precisions[index]}`).join(', ')}.`);
  console.log(`Longest task on the page's thread: ${longest ? `${Math.round(longest)} ms` : 'under 50 ms'}.`);
  return runs;
}
