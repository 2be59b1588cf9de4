/** Finds the items behind a change, and gives each with its history over all stages. */
import type { Item } from '../../benchmarks/benchmark';
import type { ItemScore } from '../../metrics/cell';
import { range } from '../../common/numbers';
import { imagesIn } from '../../requests/requests';
import { pathTo } from '../../study/sequences';
import { isPerplexity, isReplyLoss } from '../../study/study';
import type { Result } from '../result';
import { requestsTo, scoredTexts } from '../../tasks/record';
import { pickOf, type Pick } from './picks';
import { lossChanges, type TokenChange } from './tokens';

export const ITEM_FILTERS = ['all', 'forgotten', 'learned', 'recovered', 'wrong form'] as const;

export type ItemFilter = (typeof ITEM_FILTERS)[number];

export interface ItemQuery {
  task: number;
  /** The two stages that are compared. */
  from: number;
  to: number;
  filter: ItemFilter;
  search: string;
  page: number;
}

export interface ItemHistory {
  id: string;
  question: string;
  /** The prompts of the two stages, with their shots and chat template. */
  prompts: string[];
  image?: { name: string; hash?: string };
  choices?: string[];
  gold?: number;
  references: string[];
  /** By stage. */
  scores: (ItemScore | null)[];
  picks: (Pick | undefined)[];
  thoughts: ({ text: string; isCut: boolean } | undefined)[];
  /** Only a document has these. */
  tokens?: TokenChange[];
}

export interface ItemPage {
  /** How many of the items that the search finds pass each filter. */
  counts: Record<ItemFilter, number>;
  pages: number;
  items: ItemHistory[];
}

const PAGE_SIZES = { items: 10, documents: 3 };

function referencesOf({ target }: Item): string[] {
  if (target.kind === 'caption') return target.captions;
  return 'answers' in target ? target.answers : [];
}

export function questionOf({ question, requests: [first] }: Item): string {
  return question ?? (first === undefined ? '' : 'context' in first ? first.context : first.text);
}

const choicesOf = ({ target }: Item): string[] | undefined => ('choices' in target ? target.choices : undefined);

function historyOf(
  result: Result,
  { task, from, to }: ItemQuery,
  position: number,
): Omit<ItemHistory, 'scores' | 'picks'> {
  const item = result.tasks[task]!.items[position]!;
  const requests = [from, to].flatMap((stage) => requestsTo(result.tasks[task]!, stage, position));
  const [hash] = imagesIn(requests);
  const [before, after] = [from, to].map((stage) => scoredTexts(result.responses[stage]![task]![position] ?? [])[0]);
  const isDocument = item.target.kind === 'document' && before && after;
  return {
    id: item.id,
    question: questionOf(item),
    prompts: [...new Set(requests.flatMap((request) => ('context' in request ? request.context : [])))],
    image: item.image === undefined ? undefined : { name: item.image, hash },
    choices: choicesOf(item),
    gold: 'gold' in item.target ? item.target.gold : undefined,
    references: referencesOf(item),
    thoughts: result.responses.map((row) => {
      const [response] = row[task]![position] ?? [];
      if (response?.kind !== 'generation' || !(response.thought || response.isThoughtCut)) return undefined;
      return { text: response.thought ?? '', isCut: response.isThoughtCut === true };
    }),
    tokens: isDocument ? lossChanges(questionOf(item), before, after) : undefined,
  };
}

/** Whether the score fell at some stage and ends above that low. */
function hasRecovered(merits: readonly number[]): boolean {
  const last = merits.at(-1)!;
  return merits.some((low, step) => low < last && merits.slice(0, step).some((earlier) => earlier > low));
}

/** `scores` holds the task's scores by stage and item. */
export function browseItems(
  result: Result,
  scores: readonly (readonly (ItemScore | null)[])[],
  query: ItemQuery,
): ItemPage {
  const { task, from, to, filter, search, page } = query;
  const { items } = result.tasks[task]!;
  const isDocuments = isPerplexity(result.study.tasks[task]!);
  const path = pathTo(result.study.stages, to);
  /** Higher is better. A missing score is NaN, so it passes no filter. */
  const merit = (stage: number, item: number): number => {
    const score = scores[stage]![item]?.score ?? NaN;
    return isDocuments ? -Math.log(score) : isReplyLoss(result.study.tasks[task]!) ? -score : score;
  };
  const lenientAt = (stage: number, item: number): number => scores[stage]![item]?.lenient ?? 0;
  // An answer that was only ever right in the wrong form can be lost too.
  const gain = (item: number): number =>
    merit(to, item) === merit(from, item)
      ? lenientAt(to, item) - lenientAt(from, item)
      : merit(to, item) - merit(from, item);
  const passes: Record<ItemFilter, (item: number) => boolean> = {
    all: () => true,
    forgotten: (item) => gain(item) < 0,
    learned: (item) => gain(item) > 0,
    recovered: (item) => hasRecovered(path.map((stage) => merit(stage, item))),
    'wrong form': (item) => (scores[to]![item]?.lenient ?? -Infinity) > merit(to, item) && !isDocuments,
  };

  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const found = range(items.length).filter((position) => {
    if (words.length === 0) return true;
    const item = items[position]!;
    const answers = scores.map((row) => row[position]?.text);
    const texts = [item.id, item.image, questionOf(item), choicesOf(item), referencesOf(item), answers].flat();
    const text = texts.join('\n').toLowerCase();
    return words.every((word) => text.includes(word));
  });

  const shown = found.filter(passes[filter]);
  if (filter === 'forgotten' || filter === 'learned') shown.sort((a, b) => Math.abs(gain(b)) - Math.abs(gain(a)));
  const size = isDocuments ? PAGE_SIZES.documents : PAGE_SIZES.items;
  const counts = Object.fromEntries(ITEM_FILTERS.map((name) => [name, found.filter(passes[name]).length]));
  return {
    counts: counts as ItemPage['counts'],
    pages: Math.ceil(shown.length / size),
    items: shown.slice(page * size, (page + 1) * size).map((position) => ({
      ...historyOf(result, query, position),
      scores: scores.map((row) => row[position] ?? null),
      picks: scores.map((row) => pickOf(result, task, position, row[position] ?? null)),
    })),
  };
}
