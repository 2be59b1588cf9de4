/** Where a score does not mean what it seems to. */
import { mean } from '../common/numbers';
import { AGREEMENT, vqaScorer } from '../scoring/vqa';
import type { Task } from '../study/study';
import { count } from '../common/words';
import { failuresOf } from '../result/failures';
import type { Result } from '../result/result';
import type { TaskItems } from '../tasks/record';

const MOST_NAMED = 5;
/** On Flickr30k, weights from 100 images add 2 points and those from 200 add 1. */
const ENOUGH_IMAGES = 200;

function failureWarning(name: string, { items }: TaskItems, reasons: ReadonlyMap<number, string>): string | undefined {
  if (reasons.size === 0) return undefined;
  const named = [...reasons].slice(0, MOST_NAMED).map(([position, reason]) => {
    const { id, image } = items[position]!;
    return `Item ${id}${image && image !== id ? ` (${image})` : ''}: ${reason.replace(/\.?$/, '.')}`;
  });
  const rest = reasons.size > MOST_NAMED ? ` The result file names the other ${reasons.size - MOST_NAMED}.` : '';
  return (
    `Task "${name}" leaves out ${count(reasons.size, 'item')} of ${items.length.toLocaleString('en')} at every stage, ` +
    `since no model could be asked. ${named.join(' ')}${rest}`
  );
}

function ciderWarning(name: string, { items, otherCaptions = [] }: TaskItems): string | undefined {
  const images = items.length + otherCaptions.length;
  if (items[0]?.target.kind !== 'caption' || images >= ENOUGH_IMAGES) return undefined;
  const cause = 'CIDEr weighs words by how few images have them';
  return images === 1
    ? `Task "${name}" has one image, so any caption scores 0: ${cause}. Give it the references of more images.`
    : `Task "${name}" has the references of only ${images} images, and ${cause}. ` +
        'Its scores compare between stages, but not with published ones.';
}

function agreementWarning(name: string, { items }: TaskItems): string | undefined {
  const short = items.filter(({ target }) => target.kind === 'vqa' && target.answers.length <= AGREEMENT);
  if (short.length === 0) return undefined;
  return (
    `In task "${name}", ${count(short.length, 'item')} cannot score 100 (the first is ${short[0]!.id}): VQA accuracy needs ` +
    `at least ${AGREEMENT + 1} people's answers. Give all ten, or use the benchmark "question_answer".`
  );
}

/** Blind people's photographs often show too little to answer, and a model can live on that. */
function baselineWarning({ name, benchmark }: Task, { items }: TaskItems): string | undefined {
  if (benchmark !== 'vizwiz') return undefined;
  const scores = items.flatMap(({ target }) =>
    target.kind === 'vqa' ? vqaScorer(target.answers, target.scorer)('unanswerable').score : [],
  );
  return `On "${name}", answering "unanswerable" to everything scores ${mean(scores).toFixed(1)}.`;
}

export function failureGaps(result: Pick<Result, 'study' | 'tasks' | 'responses'>): string[] {
  return failuresOf(result).flatMap(
    (reasons, task) => failureWarning(result.study.tasks[task]!.name, result.tasks[task]!, reasons) ?? [],
  );
}

export function scoreWarnings(result: Pick<Result, 'study' | 'tasks'>): string[] {
  return result.study.tasks.flatMap((entry, position) => {
    const { name } = entry;
    const task = result.tasks[position]!;
    return [ciderWarning(name, task), agreementWarning(name, task), baselineWarning(entry, task)].filter(
      (warning) => warning !== undefined,
    );
  });
}
