/** From a result's responses to its item scores. Nothing here is stored, so a mended scorer mends old results too. */
import type { Item } from '../benchmarks/benchmark';
import type { ItemScore } from '../metrics/cell';
import type { Response } from '../requests/requests';
import { Cider } from '../scoring/cider';
import { scoreItem, scoreText } from '../scoring/scores';
import { vqaScorer } from '../scoring/vqa';
import { outputsOf, type Study } from '../study/study';
import { failureIn, failuresOf } from './failures';
import type { CellResponses, Result } from './result';
import { generatedTexts, scoredTexts, type TaskItems } from '../tasks/record';

type CellScores = (ItemScore | null)[];

/** Holds what all stages share of a task's scoring. */
class TaskScorer {
  private cider?: Cider;
  private readonly vqa: ReturnType<typeof vqaScorer>[];
  /** The report, the exports and the page all ask for the same cells. */
  private readonly cells = new WeakMap<CellResponses, CellScores>();

  constructor(private readonly task: TaskItems) {
    this.vqa = new Array(task.items.length);
  }

  cell(responses: CellResponses): CellScores {
    const scores =
      this.cells.get(responses) ?? responses.map((answered, item) => answered && this.item(item, answered));
    this.cells.set(responses, scores);
    return scores;
  }

  private item(position: number, answered: readonly Response[]): ItemScore | null {
    const { items, otherCaptions } = this.task;
    const { id, target, question } = items[position]!;
    if (failureIn(answered) !== undefined) return null;
    if (answered[0]?.kind === 'logged') {
      const { score, accuracy, lenient, logLikelihoods, text } = answered[0];
      const right = 'gold' in target ? logLikelihoods?.[target.gold ?? -1] : undefined;
      return { id, score, accuracy, lenient, logLikelihoods, text, right };
    }
    if (target.kind === 'choice' || target.kind === 'document') {
      const logProbs = scoredTexts(answered).map((text) => text.logProbs);
      return Object.assign(scoreItem(target, logProbs), { id });
    }
    const text = generatedTexts(answered)[0]!;
    switch (target.kind) {
      case 'text':
        return { id, ...scoreText(target, text, question) };
      case 'vqa':
        return { id, ...(this.vqa[position] ??= vqaScorer(target.answers, target.scorer))(text), text };
      case 'caption':
        this.cider ??= new Cider(items.map(captionsOf), otherCaptions);
        return { id, score: this.cider.score(position, text), text };
      case 'logged':
        return null;
    }
  }
}

const scorers = new WeakMap<readonly Item[], TaskScorer>();

const captionsOf = ({ target }: Item): string[] => (target.kind === 'caption' ? target.captions : []);

/** The scores are kept for as long as the items and the responses live, so none of the three may be changed. */
export function scoreCell(task: TaskItems, responses: CellResponses): CellScores {
  if (!scorers.has(task.items)) scorers.set(task.items, new TaskScorer(task));
  return scorers.get(task.items)!.cell(responses);
}

/** By task: the positions of the items that failed at no stage. Only these count, so that samples stay paired. */
export function countedItems(result: Result): number[][] {
  return failuresOf(result).map((failed, task) =>
    [...result.tasks[task]!.items.keys()].filter((item) => !failed.has(item)),
  );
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
