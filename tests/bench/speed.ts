/** The reference studies in rounds: in each round every contender runs each study once, alone. */
import { range } from '../../src/common/numbers';
import { arithmeticOf } from './arithmetic';
import { inChromium, inPeer, onCommandLine } from './contenders';
import { phasesOf } from './figures';
import { wasmPeak } from './parts/kernels';
import { python } from './prepared';
import { nativePeak } from './product';
import { snapshotOf } from './snapshot';
import { printSpeed } from './speed-tables';
import { step } from './steps';
import { note, record as recordTarget } from './targets';
import { BATCHES, referenceStudy } from './workloads';

/** GFLOP/s of a matrix product alone, by precision. Natively it is float32's for all. */
const PEAKS = { cli: nativePeak, chromium: wasmPeak };

const CONTENDERS = {
  peer: {
    precisions: ['f32'],
    run: (study) =>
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

/** The targets are for the default precision. */
function recordFirstStudy(run) {
  const { contender, precision, whole, peakBytes, seconds } = run;
  if (contender === 'peer') return recordTarget('first', contender, whole);
  if (precision !== 'q8') return;
  recordTarget('first', contender, whole);
  recordTarget('memory', contender, peakBytes / 1e6);
  note(`The first study with ${seconds.length} of its 2 stages, ${contender}: ${phasesOf(run)}.`);
}

export async function speedBench(settings: SpeedSettings) {
  const { stages, rows } = settings;
  const record = { stages, rows, peaks: {}, runs: [] };
  const references = Object.fromEntries(settings.studies.map((name) => [name, referenceStudy(name, settings)]));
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
    await step(labelOf(turn), async () => {
      const run = { ...turn, ...(await CONTENDERS[contender].run(study)) };
      record.runs.push(run);
      if (turn.study === 'first') recordFirstStudy(run);
    });
  }

  const arithmetic = {};
  for (const [name, reference] of Object.entries(references)) {
    await step(`arithmetic of ${name}`, async () => Object.assign(arithmetic, await arithmeticOf(reference)));
  }
  printSpeed(record, references, arithmetic);
}
