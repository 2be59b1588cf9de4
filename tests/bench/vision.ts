/** The vision study against transformers, a second stage on the same tower, and memory against the number of images. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range, sum } from '../../src/numbers';
import { start } from '../support/command';
import { REFERENCE, scratch, SHARED } from '../support/paths';
import { portable, readJson, write } from '../support/studies';
import { QUESTIONS, VISION_STAGES } from '../support/vision';
import { inHarness, onCommandLine } from './contenders';
import { median, printRows } from './race';
import { randomTensors } from './random';

const RANK = 8;

/** For SmolVLM-256M's decoder. */
function decoderAdapter() {
  const folder = scratch();
  const factors = range(30).flatMap((layer) =>
    Object.entries({ q_proj: 576, v_proj: 192 }).flatMap(([module, rows]) => {
      const name = `base_model.model.model.text_model.layers.${layer}.self_attn.${module}`;
      return [
        [`${name}.lora_A.weight`, [RANK, 576]],
        [`${name}.lora_B.weight`, [rows, RANK]],
      ];
    }),
  );
  write('adapter_config.json', { peft_type: 'LORA', r: RANK, lora_alpha: 8 * RANK }, folder);
  write('adapter_model.safetensors', randomTensors(factors), folder);
  return folder;
}

export async function visionBench(rounds: number, python: string | false) {
  const path = join(REFERENCE, 'vision.study.json');
  const study = portable(path);
  const contenders = {
    'command line f32': () => onCommandLine(study),
    'command line q8': () => onCommandLine({ ...study, precision: 'q8' }),
    ...(python && { transformers: () => inHarness(python, path, 'vision.py') }),
  };
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, run] of Object.entries(contenders)) runs[name].push(await run());

  const measures = [(run) => sum(run.seconds[0]), (run) => run.total];
  const wanted = readJson(join(REFERENCE, 'vision.expected.json')).items.flat(2);
  const rows = Object.entries(runs).map(([name, own]) => [
    name,
    ...measures.map((measure) => {
      const seconds = median(own.map(measure));
      return (
        seconds.toFixed(1) +
        (runs.transformers && own !== runs.transformers
          ? ` (${(median(runs.transformers.map(measure)) / seconds).toFixed(2)}×)`
          : '')
      );
    }),
    `${own[0].items.flat(2).filter(({ text }, item) => text === wanted[item].text).length} of ${wanted.length}`,
  ]);
  printRows(['seconds', 'the tasks', 'whole run', 'same text'], rows);

  const { seconds, loading } = await onCommandLine({
    ...study,
    precision: 'q8',
    stages: [...study.stages, { name: 'tuned', adapters: [decoderAdapter()] }],
  });
  const [first, second] = seconds.map(sum);
  console.log(
    `\nAt q8 a second stage with a decoder adapter scores in ${second.toFixed(1)} s, ${(second / first).toFixed(2)} of the first's ${first.toFixed(1)} s.`,
  );
  console.log(
    `With loading (${loading.map((own) => own.toFixed(1)).join(' and ')} s) it is ${((second + loading[1]) / (first + loading[0])).toFixed(2)}.`,
  );
}

/** A tiny model, so that the images are most of what could grow. Bytes after its end make each copy of a photograph distinct. */
export async function imageMemoryBench() {
  const photograph = readFileSync(join(SHARED, 'data/multimodal/coco/images/COCO_val2014_000000027440.jpg'));
  for (const images of [500, 2500]) {
    const folder = scratch();
    const rows = range(images).map((index) => ({
      image: write(`${index}.jpg`, Buffer.concat([photograph, Buffer.from(String(index))]), folder),
      question: 'What?',
      answer: 'two',
    }));
    const study = { stages: VISION_STAGES.slice(0, 1), tasks: [{ ...QUESTIONS, data: write('rows.json', rows) }] };
    const report = write(
      'peak.mjs',
      "process.on('exit', () => console.error(`peak ${process.resourceUsage().maxRSS}`));",
    );
    const { code, stderr } = await start(['run', write('s.json', study), '--cache', scratch()], {
      NODE_OPTIONS: `--import ${report}`,
    }).ended;
    if (code !== 0) throw new Error(stderr);
    console.log(
      `${images} photographs: the command line peaks at ${Math.round((1024 * Number(/peak (\d+)/.exec(stderr)[1])) / 1e6)} MB.`,
    );
  }
}
