import { stemOf } from '../../study/naming';
import { benchmarkNamedIn } from '../guess-task';

const NO_STAGE =
  /annot|^refs?$|reference|gold|truth|question|caption|^(val|validation|test|testdev|dev|train|data|samples)$/i;

/** Of a file named `<stage>-<task>`. Both may hold hyphens, as in `checkpoint-500-ocr-vqa`. */
export function stageAndTask(reference: string): { stage: string; task: string } | undefined {
  const stem = stemOf(reference);
  const cuts = Array.from(stem.matchAll(/(?<=.)[-_]/g), ({ index }) => ({
    stage: stem.slice(0, index),
    task: stem.slice(index + 1).toLowerCase(),
  }));
  const cut = cuts.find(({ task }) => benchmarkNamedIn(task, 'opening')) ?? (/^\d+-./.test(stem) ? cuts[0] : undefined);
  return cut && !NO_STAGE.test(cut.stage) ? cut : undefined;
}
