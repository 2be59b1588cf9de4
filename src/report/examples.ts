/** Picks the item that shows a verdict best, and says what the two stages made of it. */
import { bestOf } from '../metrics/continual';
import { questionOf } from '../result/items/browse';
import { pickOf } from '../result/items/picks';
import type { Result } from '../result/result';
import { imagesIn } from '../requests/requests';
import { scoreCell } from '../result/scores';
import { isLowerBetter } from '../study/study';
import { generatedTexts, isCut } from '../tasks/record';
import type { Example, Pair, Report } from './report';
import { formatValue, measureOf } from './wording';

interface Scored {
  result: Result;
  report: Report;
}

const LONGEST = 200;

function excerpt(text: string, goesOn = false): string {
  const characters = [...text.trim().replace(/\s+/g, ' ')];
  const shown = characters.slice(0, LONGEST).join('');
  return goesOn || characters.length > LONGEST ? `${shown}…` : shown || '(nothing)';
}

/** A task that scores likelihoods has no replies, but another may have put the same question. */
function replyAt({ result }: Scored, stage: number, task: number, item: number): string | undefined {
  const { question } = result.tasks[task]!.items[item]!;
  const { data } = result.study.tasks[task]!;
  const alike = result.study.tasks.flatMap((other, at) => {
    const place = other.data === data ? result.tasks[at]!.items.findIndex((one) => one.question === question) : -1;
    return place < 0 || question === undefined ? [] : [result.responses[stage]![at]![place]!];
  });
  const responses = [result.responses[stage]![task]![item]!, ...alike].find(
    (own) => generatedTexts(own ?? []).length > 0,
  );
  return responses && excerpt(generatedTexts(responses)[0]!, isCut(responses));
}

function answerAt(own: Scored, stage: number, task: number, item: number): string {
  const { result, report } = own;
  const { target } = result.tasks[task]!.items[item]!;
  const scored = scoreCell(result.tasks[task]!, result.responses[stage]![task]!)[item]!;
  const [{ score, text }, picked] = [scored, pickOf(result, task, item, scored)?.choice];
  if (picked !== undefined && 'choices' in target) return `picks “${excerpt(target.choices![picked]!)}”`;
  if (target.kind === 'logged') return text === undefined ? `a score of ${formatValue(score)}` : excerpt(text);
  const figure =
    target.kind === 'reply'
      ? `a loss of ${formatValue(score, measureOf(report, task))} on “${excerpt(target.answers[0]!)}”`
      : `a perplexity of ${formatValue(score, 'perplexity')}`;
  return replyAt(own, stage, task, item) ?? figure;
}

/** Of the items that changed in the verdict's direction, it takes a preferred one, and then a middling change. */
export function exampleOf(
  own: Scored,
  { task, from, to }: Pair,
  preferred: readonly number[] = [],
): Example | undefined {
  const { result, report } = own;
  const { items } = result.tasks[task]!;
  const [before, after] = [from, to].map((stage) => scoreCell(result.tasks[task]!, result.responses[stage]![task]!));
  const sign = Math.sign(report.scores[to]![task]! - report.scores[from]![task]!);
  const change = (item: number): number => sign * ((after![item]?.score ?? NaN) - (before![item]?.score ?? NaN));
  const changed = (preferred.length > 0 ? preferred : [...items.keys()]).filter((item) => change(item) > 0);
  const length = (item: number): number => (items[item]!.question?.length ?? 0) + (before![item]!.text?.length ?? 0);
  const item =
    isLowerBetter(report.study.tasks[task]!) || measureOf(report, task) === 'CIDEr'
      ? changed.sort((a, b) => change(a) - change(b))[changed.length >> 1]
      : bestOf(changed, (one) => -length(one));
  if (item === undefined) return undefined;
  const replies = [from, to].map((stage) => ({
    stage: report.study.stages[stage]!.name,
    text: answerAt(own, stage, task, item),
  }));
  const { image: name, requests } = items[item]!;
  const image = name === undefined ? undefined : { name, hash: imagesIn(requests)[0] };
  return { question: excerpt(questionOf(items[item]!)), replies, ...(image && { image }) };
}
