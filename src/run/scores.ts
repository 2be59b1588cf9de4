/** From a result's responses to its report. Nothing here is stored, so a mended scorer mends old results too. */
import type { Item } from '../benchmarks/benchmark';
import { summariseCell, type ItemScore } from '../metrics/cell';
import { buildReport, type Report } from '../metrics/report';
import { scoreItem, scoreText } from '../scoring/scores';
import { circumstancesOf } from './circumstances';
import type { CellResponses, Result } from './result';
import { generatedTexts, scoredTexts } from './task-record';
import { truncationWarnings } from './warnings';

export function scoreCell(items: readonly Item[], responses: CellResponses): (ItemScore | null)[] {
  return items.map(({ id, target }, item) => {
    const answered = responses[item];
    if (!answered) return null;
    if (target.kind === 'text') return { id, ...scoreText(target, generatedTexts(answered)[0]!) };
    return {
      id,
      ...scoreItem(
        target,
        scoredTexts(answered).map(({ logProbs }) => logProbs),
      ),
    };
  });
}

/** By stage, task and item. */
export function itemScores({ tasks, responses }: Result): (ItemScore | null)[][][] {
  return responses.map((row) => row.map((cell, task) => scoreCell(tasks[task]!.items, cell)));
}

export function reportOf(result: Result): Report {
  const cells = itemScores(result).map((row) => row.map(summariseCell));
  return buildReport(result.study, cells, circumstancesOf(result.study, result.provenance, truncationWarnings(result)));
}
