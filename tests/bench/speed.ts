/** The reference studies in rounds: in each round every contender runs each study once, alone. */
import { messageOf } from '../../src/common/errors';
import { range } from '../../src/common/numbers';
import { arithmeticOf } from './arithmetic';
import { inChromium, inPeer, onCommandLine } from './contenders';
import { wasmPeak } from './parts/kernels';
import { nativePeak } from './product';
import { snapshotOf } from './snapshot';
import { printSpeed } from './speed-tables';
import { BATCHES, referenceStudy } from './workloads';

/** GFLOP/s of a matrix product alone, by precision. Natively it is float32's for all. */
const PEAKS = { cli: nativePeak, chromium: wasmPeak };

const CONTENDERS = {
  peer: {
    precisions: ['f32'],
    run: (study, { python }) =>
      inPeer(
        python(),
        study,
        study.tasks.map(({ name }) => BATCHES[name]),
      ),
  },
  cli: { run: onCommandLine },
  chromium: { run: inChromium },
};

export const CONTENDER_NAMES = Object.keys(CONTENDERS);

export interface SpeedSettings {
  studies: string[];
  contenders: string[];
  precisions: string[];
  rounds: number;
  stages: number;
  rows?: number;
  python: () => string;
}

function turnsOf({ studies, contenders, precisions, rounds }: SpeedSettings) {
  return range(rounds).flatMap((round) =>
    studies.flatMap((study) =>
      contenders.flatMap((contender) =>
        (CONTENDERS[contender].precisions ?? precisions).map((precision) => ({
          round: round + 1,
          study,
          contender,
          precision,
        })),
      ),
    ),
  );
}

const labelOf = ({ round, study, contender, precision }) => `round ${round}, ${study}, ${contender} at ${precision}`;

export async function speedBench(settings: SpeedSettings) {
  const { stages, rows, python } = settings;
  const record = { stages, rows, peaks: {}, runs: [] };
  const references = Object.fromEntries(settings.studies.map((name) => [name, referenceStudy(name, settings)]));
  const failures = [];
  /** One failure must not cost the rest of a long run. */
  async function step(label: string, work: () => Promise<unknown>) {
    const started = performance.now();
    try {
      await work();
      console.error(`${label}: ${((performance.now() - started) / 1000).toFixed(1)} s`);
    } catch (error) {
      console.error(`${label}:`, error);
      failures.push(`${label} failed: ${messageOf(error).split('\n')[0]}`);
    }
  }

  const turns = turnsOf(settings);
  const models = new Set(turns.flatMap(({ study }) => references[study].study.stages.map(({ model }) => model)));
  for (const model of models) await step(`files of ${model}`, () => snapshotOf(model));

  for (const turn of turns) {
    const { contender, precision } = turn;
    if (contender in PEAKS && turn.study === settings.studies[0]) {
      await step(`peak of ${contender} at ${precision}`, async () => {
        const peaks = (record.peaks[contender] ??= {});
        peaks[precision] = Math.max(peaks[precision] ?? 0, await PEAKS[contender](precision));
      });
    }
    const study = { ...references[turn.study].study, precision };
    await step(labelOf(turn), async () =>
      record.runs.push({ ...turn, ...(await CONTENDERS[contender].run(study, { python })) }),
    );
  }

  const arithmetic = {};
  for (const [name, reference] of Object.entries(references)) {
    await step(`arithmetic of ${name}`, async () => Object.assign(arithmetic, await arithmeticOf(reference)));
  }
  printSpeed(record, references, arithmetic);
  for (const failure of failures) console.log(`\n${failure}`);
  if (failures.length > 0) process.exitCode = 1;
}
