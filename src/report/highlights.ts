/** The few examples that a report shows under its figure: its largest losses, and then its largest gain. */
import { lostWords, type LostWord } from '../result/items/words';
import type { Result } from '../result/result';
import { isPerplexity } from '../study/study';
import { exampleOf } from './examples';
import { mainChanges } from './lead';
import type { Example, Pair, Report } from './report';

export interface Highlight extends Pair {
  isLoss: boolean;
  example?: Example;
  /** A whole document makes a poor example, so held-out text shows its lost words instead. */
  words?: LostWord[];
}

const MOST = 3;

function candidates(result: Result, report: Report): Highlight[] {
  if (report.checkup)
    return report.checkup.groups.flatMap(({ kind, sentences }) =>
      sentences.flatMap(({ finding, example }) => {
        const isShown = finding && (kind === 'loss' || kind === 'gain');
        return isShown
          ? { task: finding.task, from: finding.from, to: finding.to, isLoss: kind === 'loss', example }
          : [];
      }),
    );
  const { losses, gains } = mainChanges(report);
  // An example is picked by its strict score, which says nothing of a lenient verdict.
  const withItems = [...losses, ...gains].filter(({ test, isLenient }) => test?.items && !isLenient);
  return withItems
    .filter(({ task }, rank) => withItems.findIndex((one) => one.task === task) === rank)
    .map((finding) => ({ task: finding.task, from: finding.from, to: finding.to, isLoss: losses.includes(finding) }));
}

export function highlightsOf(result: Result, report: Report): Highlight[] {
  const isText = ({ task }: Pair): boolean => isPerplexity(report.study.tasks[task]!);
  const all = candidates(result, report);
  const [losses, gains] = [all.filter(({ isLoss }) => isLoss), all.filter((one) => !one.isLoss && !isText(one))];
  return [...losses.slice(0, MOST - Math.min(1, gains.length)), ...gains.slice(0, losses.length > 0 ? 1 : MOST)]
    .map((one): Highlight =>
      isText(one)
        ? { ...one, example: undefined, words: lostWords(result, one) }
        : { ...one, example: one.example ?? exampleOf({ result, report }, one) },
    )
    .filter(({ example, words }) => example?.question || words?.length);
}
