/** Per-item logs: the harness's `--write_out` of 0.3, its `--log_samples` since, and lmms-eval's. */
import type { Item } from '../../benchmarks/benchmark';
import type { TableRow } from '../../data/tables/columns';
import { InputError } from '../../common/errors';
import type { Response } from '../../requests/requests';
import { asText, fieldOf, numberIn, withoutZeroDecimals } from '../../common/spelling';
import { byPreference } from '../measures';
import { directionOf } from '../names';

type Cells = TableRow['cells'];
type Fields = Record<string, unknown>;

export interface LoggedItem {
  item: Item;
  response: Response;
  prompt: string;
  /** What tells this item from another with the same id. */
  content: string;
}

export interface Samples {
  metric: string;
  items: Map<string, LoggedItem>;
}

const NOT_A_METRIC = /^(doc(_id)?|target|truth|input|(filtered_)?resps|logit_\d+|prompt_\d+|.*_hash)$/;
const QUESTION_END = 600;

const first = (value: unknown): unknown => (Array.isArray(value) ? first(value[0]) : value);

const idOf = (cells: Cells): string => withoutZeroDecimals(asText(cells.get('doc_id')).trim());
const filterOf = ({ cells }: TableRow): string => asText(cells.get('filter')).toLowerCase();

function scoreIn(cell: unknown): number | undefined {
  if (typeof cell === 'object') return undefined;
  return /^(true|false)$/i.test(asText(cell)) ? Number(/^t/i.test(asText(cell))) : numberIn(cell);
}

/** Each request's context, and its continuation or settings. */
function argumentsOf(cells: Cells): unknown[][] {
  const given = cells.get('arguments');
  if (Array.isArray(given)) return given.every(Array.isArray) ? given : [given];
  if (given instanceof Object) return Object.values(given).map((one) => Object.values({ ...(one as Fields) }));
  return [[cells.get('input') ?? cells.get('prompt_0') ?? '']];
}

function likelihoodsOf(cells: Cells): number[] | undefined {
  const written = [...cells].filter(([name, cell]) => /^logit_\d+$/.test(name) && typeof cell === 'number');
  if (written.length > 0)
    return written.sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true })).map(([, cell]) => cell as number);
  const responses = [cells.get('filtered_resps')].flat(1);
  const isPairs = responses.every((pair) => Array.isArray(pair) && /^(true|false)$/i.test(asText(pair[1])));
  return isPairs ? responses.map((pair) => numberIn(first(pair)) ?? NaN) : undefined;
}

function choicesOf(cells: Cells, count: number): { choices?: string[]; gold?: number } {
  const asked = argumentsOf(cells);
  const target = cells.get('target') ?? cells.get('truth');
  const endings = asked.map(([, ending]) => asText(ending).trim());
  const isDistinct = asked.length === count && new Set(endings).size > 1;
  const choices = isDistinct ? endings : Array.from({ length: count }, (_, choice) => `choice ${choice + 1}`);
  if (count < 2) return {};
  const gold =
    /^\d+$/.test(asText(target)) && Number(target) < count ? Number(target) : choices.indexOf(asText(target).trim());
  return { choices, ...(gold >= 0 && { gold }) };
}

function loggedItem(cells: Cells, metric: string, flexible?: Cells): LoggedItem | undefined {
  const [id, prompt] = [idOf(cells), asText(first(argumentsOf(cells)[0]?.[0]))];
  const asked = fieldOf(cells.get('doc'), 'question');
  const target = asText(cells.get('target') ?? cells.get('truth'));
  const question =
    typeof asked === 'string' ? asked : prompt.length > QUESTION_END ? `…${prompt.slice(-QUESTION_END)}` : prompt;
  const base = {
    id,
    preamble: 0,
    question,
    requests: [{ kind: 'generation' as const, context: prompt, stops: [], maxTokens: 0 }],
  };
  const likelihoods = likelihoodsOf(cells);
  // JSON cannot hold the likelihood of a choice that was ruled out.
  const logLikelihoods = likelihoods?.every(Number.isFinite) ? likelihoods : undefined;
  const text = likelihoods
    ? undefined
    : asText(first(cells.get('resps') ?? cells.get('filtered_resps') ?? cells.get('logit_0')));
  const known = { prompt, content: target };

  // lmms-eval scores captions only as a whole, so they are scored again here.
  const captions = fieldOf(cells.get(metric), 'answer');
  if (Array.isArray(captions)) {
    return {
      ...known,
      item: { ...base, target: { kind: 'caption', captions: captions.map(asText) } },
      response: { kind: 'generation', text: text ?? '' },
    };
  }
  const percent = (from: Cells | undefined, name: string): number | undefined => {
    const share = scoreIn(from?.get(name));
    return share && numberIn(Number((100 * share).toPrecision(12)));
  };
  const [score, lenient] = [percent(cells, metric), percent(flexible, metric)];
  if (score === undefined) return undefined;
  return {
    ...known,
    item: { ...base, target: { kind: 'logged', answers: [target], ...choicesOf(cells, likelihoods?.length ?? 0) } },
    response: {
      kind: 'logged',
      score,
      accuracy: percent(cells, 'acc'),
      lenient: lenient && Math.max(score, lenient),
      logLikelihoods,
      text,
    },
  };
}

/** Undefined where its items have no score of their own, as in a perplexity task. */
export function readSamples(rows: readonly TableRow[], label: string): Samples | undefined {
  // A score that the first item lacks is a fault of that item, and no cause to take another metric.
  const metrics = rows
    .slice(0, 100)
    .flatMap(({ cells }) => [...cells])
    .flatMap(([name, cell]) =>
      !NOT_A_METRIC.test(name) &&
      directionOf(name) === 'higher' &&
      (scoreIn(cell) !== undefined || (/cider$/.test(name) && cell instanceof Object))
        ? name
        : [],
    );
  const [metric] = metrics.sort(byPreference);
  if (metric === undefined) return undefined;
  // Since 0.4.7 an item has a line for each filter.
  const filters = [...new Set(rows.map(filterOf))];
  const headline = filters.toSorted(byPreference)[0];
  const flexible = new Map(
    rows
      .filter((row) => filterOf(row) !== headline && /flexible/.test(filterOf(row)))
      .map(({ cells }) => [idOf(cells), cells]),
  );
  const items = new Map<string, LoggedItem>();
  for (const { cells, place } of rows.filter((row) => filterOf(row) === headline)) {
    const logged = idOf(cells) !== '' ? loggedItem(cells, metric, flexible.get(idOf(cells))) : undefined;
    if (!logged)
      throw new InputError(
        `${label}, ${place}: it lacks its "doc_id" or its "${metric}". Give the log as it was written.`,
      );
    // Before 0.4.7 the other filters' lines are not marked, and come later.
    if (!items.has(logged.item.id)) items.set(logged.item.id, logged);
  }
  return { metric, items };
}
