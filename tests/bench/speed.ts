/** The reference studies in rounds: in each round every contender runs each study once, alone. */
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../src/common/errors';
import { range } from '../../src/common/numbers';
import { arithmeticOf } from './arithmetic';
import { inChromium, inPeer, onCommandLine } from './contenders';
import { wasmPeak } from './kernels';
import { inPlainTransformers } from './plain-transformers';
import { nativePeak } from './product';
import { prototypeLoading } from './prototype';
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
  'transformers.js': {
    studies: ['first'],
    precisions: ['q8', 'f32'],
    run: (study, { python }) => inPlainTransformers(study, python),
  },
  prototype: {
    studies: ['first'],
    run: ({ stages, precision }, { folders }) => prototypeLoading(folders[stages[0].model], precision),
  },
};

export const CONTENDER_NAMES = Object.keys(CONTENDERS);

export interface SpeedSettings {
  studies: string[];
  contenders: string[];
  precisions: string[];
  rounds: number;
  /** All but the peer run f32 in so many of the rounds. */
  f32Rounds: number;
  stages: number;
  rows?: number;
  out?: string;
  /** Keeps the runs that `out` holds, and does the others. */
  resume: boolean;
  python: () => string;
}

function turnsOf({ studies, contenders, precisions, rounds, f32Rounds }: SpeedSettings) {
  return range(rounds).flatMap((round) =>
    studies.flatMap((study) =>
      contenders
        .filter((contender) => CONTENDERS[contender].studies?.includes(study) ?? true)
        .flatMap((contender) =>
          (CONTENDERS[contender].precisions ?? precisions)
            .filter((precision) => precision !== 'f32' || contender === 'peer' || round < f32Rounds)
            .map((precision) => ({ round: round + 1, study, contender, precision })),
        ),
    ),
  );
}

const labelOf = ({ round, study, contender, precision }) => `round ${round}, ${study}, ${contender} at ${precision}`;

function openRecord({ out, resume, stages, rows }: SpeedSettings) {
  if (!resume) return { stages, rows, peaks: {}, runs: [] };
  if (!out) throw new Error('--resume needs the file of the earlier run. Name it with --out.');
  const record = JSON.parse(readFileSync(out, 'utf8'));
  if (record.stages === stages && record.rows === rows) return record;
  throw new Error(`${out} was measured with other --stages or --rows. Give the same, or leave out --resume.`);
}

export async function speedBench(settings: SpeedSettings) {
  const { out, python } = settings;
  const record = openRecord(settings);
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
    if (!out) return;
    writeFileSync(`${out}.part`, JSON.stringify(record));
    renameSync(`${out}.part`, out);
  }

  const done = new Set(record.runs.map(labelOf));
  const turns = turnsOf(settings).filter((turn) => !done.has(labelOf(turn)));
  const models = new Set(turns.flatMap(({ study }) => references[study].study.stages.map(({ model }) => model)));
  const folders = {};
  for (const model of models)
    await step(`files of ${model}`, async () => (folders[model] = (await snapshotOf(model)).folder));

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
      record.runs.push({ ...turn, ...(await CONTENDERS[contender].run(study, { python, folders })) }),
    );
  }

  const arithmetic = {};
  for (const [name, reference] of Object.entries(references)) {
    await step(`arithmetic of ${name}`, async () => Object.assign(arithmetic, await arithmeticOf(reference)));
  }
  const runs = record.runs.filter(({ study }) => study in references);
  printSpeed({ ...record, runs }, references, arithmetic);
  for (const failure of failures) console.log(`\n${failure}`);
  if (failures.length > 0) process.exitCode = 1;
}
