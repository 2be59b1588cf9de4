/** Scores a result's responses, item by item. Scores are never stored, so a fix to a scorer applies to old results. */
import type { Item } from '../benchmarks/benchmark';
import type { ItemScore } from '../metrics/cell';
import type { Response } from '../requests/requests';
import { Cider } from '../scoring/cider';
import { passes } from '../scoring/checks';
import { points, scoreItem, scoreReply, scoreText } from '../scoring/scores';
import { vqaScorer } from '../scoring/vqa';
import { outputsOf, type Study } from '../study/study';
import { generatedTexts, isCut, scoredTexts, type TaskItems } from '../tasks/record';
import type { CellResponses, Result } from './result';

type CellScores = (ItemScore | null)[];

type ItemScorer = (responses: readonly Response[], position: number) => ItemScore | null;

const captionsOf = ({ target }: Item): string[] => (target.kind === 'caption' ? target.captions : []);

/** Scores one task's items. It prepares the VQA answers and CIDEr's word weights once, for all stages. */
function itemScorer({ items, otherCaptions }: TaskItems): ItemScorer {
  const vqa = new Array<ReturnType<typeof vqaScorer>>(items.length);
  let cider: Cider | undefined;
  return (responses, position) => {
    const { id, target, question } = items[position]!;
    if (failureIn(responses) !== undefined) return null;
    if (responses[0]?.kind === 'logged') {
      const { score, accuracy, lenient, logLikelihoods, text } = responses[0];
      const right = 'gold' in target ? logLikelihoods?.[target.gold ?? -1] : undefined;
      return { id, score, accuracy, lenient, logLikelihoods, text, right };
    }
    if (target.kind === 'choice' || target.kind === 'document') {
      const logProbs = scoredTexts(responses).map((text) => text.logProbs);
      return Object.assign(scoreItem(target, logProbs), { id });
    }
    if (target.kind === 'reply') return { id, ...scoreReply(scoredTexts(responses).flatMap((text) => text.logProbs)) };
    const text = generatedTexts(responses)[0]!;
    switch (target.kind) {
      case 'check':
        return {
          id,
          score: points(passes(target.check, target.answers, { text, question, isCut: isCut(responses) })),
          text,
        };
      case 'text':
        return { id, ...scoreText(target, text, question) };
      case 'vqa':
        return { id, ...(vqa[position] ??= vqaScorer(target.answers, target.scorer))(text), text };
      case 'caption':
        cider ??= new Cider(items.map(captionsOf), otherCaptions);
        return { id, score: cider.score(position, text), text };
      case 'logged':
        return null;
    }
  };
}

const cache = new WeakMap<readonly Item[], { score: ItemScorer; cells: WeakMap<CellResponses, CellScores> }>();

/** The scores are cached while the items and the responses live, so none of the three may be changed. */
export function scoreCell(task: TaskItems, cell: CellResponses): CellScores {
  if (!cache.has(task.items)) cache.set(task.items, { score: itemScorer(task), cells: new WeakMap() });
  const { score, cells } = cache.get(task.items)!;
  const scores = cells.get(cell) ?? cell.map((responses, item) => responses && score(responses, item));
  cells.set(cell, scores);
  return scores;
}

export const THOUGHT_CUT = 'its thought was cut off';

export const isThoughtCut = ([response]: readonly Response[]): boolean =>
  response?.kind === 'generation' && response.isThoughtCut === true;

/** Why an item has no answer to score, as when its image is broken or the model was still thinking. */
export const failureIn = (responses: readonly Response[]): string | undefined =>
  isThoughtCut(responses) ? THOUGHT_CUT : responses.find((response) => response.kind === 'failure')?.reason;

/** By task: the reason for each failed item, by its position. */
export function failuresOf({ study, responses }: Pick<Result, 'study' | 'responses'>): Map<number, string>[] {
  return study.tasks.map((_, task) => {
    const reasons = new Map<number, string>();
    for (const row of responses)
      row[task]!.forEach((answered, item) => {
        const reason = answered ? failureIn(answered) : undefined;
        if (reason !== undefined && !reasons.has(item)) reasons.set(item, reason);
      });
    return reasons;
  });
}

/** By task: the positions of the items that failed at no stage. Only these count, so that samples stay paired. */
export function countedItems(result: Result): number[][] {
  const failed = failuresOf(result);
  return result.tasks.map(({ items }, task) => [...items.keys()].filter((item) => !failed[task]!.has(item)));
}

/** A stage with `outputs` need not have a file for every task. Such a cell has no score, and nothing is left to do. */
export function isAbsent({ stages, tasks }: Study, stage: number, task: number): boolean {
  return stages[stage]!.outputs !== undefined && outputsOf(stages[stage]!, tasks[task]!) === undefined;
}

/** By stage, task and item. An item that is not done, or is left out, has null. */
export function itemScores(result: Result): CellScores[][] {
  const failed = failuresOf(result);
  return result.responses.map((row) =>
    row.map((cell, task) => {
      const scores = scoreCell(result.tasks[task]!, cell);
      return failed[task]!.size === 0 ? scores : scores.map((score, item) => (failed[task]!.has(item) ? null : score));
    }),
  );
}
