/** The time that is foretold before a run against the time that it takes, first on a new device and then once more. */
import { join } from 'node:path';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/environment';
import { nodeInstruments } from '../../src/cli/instruments';
import { stopwatch } from '../../src/numbers';
import { planRun } from '../../src/run/plan';
import { Run } from '../../src/run/run';
import { Forecaster } from '../../src/run/timing/forecaster';
import { checkStudy } from '../../src/study/parse';
import { REFERENCE, ROOT, scratch } from '../support/paths';
import { portable } from '../support/studies';

const LIMITS = { first: 6, benchmarks: 3, vision: 3 };

/** Only the speeds are kept between calls, so that all work is done anew. */
async function foretoldAndTaken(study, device, { getSpeed, putSpeed }) {
  const fresh = await nodePlatform(ROOT, scratch(), device);
  const platform = { ...fresh, responses: { ...fresh.responses, getSpeed, putSpeed } };
  const forecaster = new Forecaster(platform, nodeInstruments([device]));
  const plan = await planRun(study, platform);
  const lap = stopwatch();
  const [foretold, survey] = [await forecaster.secondsFor(plan), await forecaster.survey(plan)];
  const measuring = lap();
  const run = new Run(plan, platform, { onProgress() {} }, new AbortController().signal, survey);
  await run.execute();
  const taken = lap();
  await forecaster.learn(study.precision, survey, run.corrections);
  return { measuring, foretold, taken };
}

export async function estimateBench(devices = ['native', 'wasm'], names = Object.keys(LIMITS)) {
  console.log('Seconds at q8: foretold, taken, and their ratio.\n');
  console.log('| study | device | measuring | from the measurement | after one run |\n|---|---|---|---|---|');
  for (const device of devices) {
    for (const name of names) {
      const given = { ...portable(join(REFERENCE, `${name}.study.json`)), precision: 'q8', limit: LIMITS[name] };
      const study = checkStudy(given, name, BENCHMARK_NAMES);
      const { responses: speeds } = await nodePlatform(ROOT, scratch());
      const runs = [await foretoldAndTaken(study, device, speeds), await foretoldAndTaken(study, device, speeds)];
      const cells = runs.map(
        ({ foretold, taken }) => `${foretold.toFixed(1)}, ${taken.toFixed(1)} (${(foretold / taken).toFixed(2)})`,
      );
      console.log(
        `| ${[`${name}, limit ${study.limit}`, device, runs[0].measuring.toFixed(1), ...cells].join(' | ')} |`,
      );
    }
  }
}
