/** What quantization does to scores: that of the weights, and that of the WASM kernels' inputs. */
import { runJson } from '../../support/command';
import { gaps } from '../../support/parity';
import { scratch } from '../../support/paths';
import { write } from '../../support/studies';
import { printRows } from '../figures';
import { referenceStudy } from '../workloads';

const run = (study, device = 'native') => runJson(write('study.json', study), scratch(), ['--device', device]);

export async function quantizationBench() {
  const { stages, tasks } = referenceStudy('first').study;
  const english = { stages: stages.map(({ name, model }) => ({ name, model })), tasks: [tasks[2]] };
  const rows = [];
  for (const precision of ['f32', 'q8', 'q4']) {
    const [[base], [tuned]] = (await run({ ...english, precision })).scores;
    rows.push([precision, base.toFixed(2), tuned.toFixed(2), `${(100 * (tuned / base - 1)).toFixed(1)}%`]);
  }
  printRows(['English perplexity', 'base', 'instruct', 'rise'], rows);

  const study = { stages: english.stages.slice(0, 1), tasks: tasks.slice(0, 3), precision: 'q8' };
  const { choice, token, scoredOtherwise } = gaps((await run(study, 'wasm')).items, (await run(study)).items);
  console.log(
    `\nAt q8, WASM is up to ${choice.toPrecision(1)} nats a choice and ${token.toPrecision(1)} a token from the ` +
      `native runtime, and scores ${scoredOtherwise} items otherwise.`,
  );
}
