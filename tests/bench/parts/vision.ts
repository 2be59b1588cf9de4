/** A second stage on the same vision tower, and memory against the number of images. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range, sum } from '../../../src/common/numbers';
import { scratch, SHARED } from '../../support/paths';
import { write } from '../../support/studies';
import { QUESTIONS, VISION_STAGES } from '../../support/models/vision';
import { onCommandLine } from '../contenders';
import { megabytes } from '../figures';
import { randomTensors } from '../../support/models/random-tensors';
import { referenceStudy } from '../workloads';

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

export async function secondStageBench(rows?: number) {
  const { study } = referenceStudy('images', { rows });
  const { seconds, loading } = await onCommandLine({
    ...study,
    precision: 'q8',
    stages: [...study.stages, { name: 'tuned', adapters: [decoderAdapter()] }],
  });
  const [first, second] = seconds.map(sum);
  console.log(
    `At q8 a second stage with a decoder adapter scores in ${second.toFixed(1)} s, ${(second / first).toFixed(2)} of the first's ${first.toFixed(1)} s.`,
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
    console.log(`${images} photographs: the command line peaks at ${megabytes([await onCommandLine(study)])}.`);
  }
}
