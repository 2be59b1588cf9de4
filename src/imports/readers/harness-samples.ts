/** Per-item logs: the harness's `--write_out` of 0.3, its `--log_samples` since, and lmms-eval's. */
import { InputError } from '../../common/errors';
import { asText, fieldOf, numberIn, withoutZeroDecimals } from '../../common/spelling';
import { byName } from '../../data/files';
import type { TableRow } from '../../data/tables/columns';
import { isDelimited } from '../../data/tables/formats';
import { readTable } from '../../data/tables/table';
import { byPreference } from '../measures';
import { directionOf } from '../names';
import type { LoggedItem, Reader, Samples } from './reader';

type Cells = TableRow['cells'];

const NOT_A_METRIC = /^(doc(_id)?|target|truth|input|(filtered_)?resps|logit_\d+|prompt_\d+|.*_hash)$/;
/** If a log has no question, this many characters from the end of the prompt are shown instead. */
const QUESTION_END = 600;

const first = (value: unknown): unknown => (Array.isArray(value) ? first(value[0]) : value);

const idOf = (cells: Cells): string => withoutZeroDecimals(asText(cells.get('doc_id')).trim());
const filterOf = ({ cells }: TableRow): string => asText(cells.get('filter')).toLowerCase();

function scoreIn(cell: unknown): number | undefined {
  if (typeof cell === 'object') return undefined;
  return /^(true|false)$/i.test(asText(cell)) ? Number(/^t/i.test(asText(cell))) : numberIn(cell);
}

/** Gives each request's context, and its continuation or settings. */
function argumentsOf(cells: Cells): unknown[][] {
  const given = cells.get('arguments');
  if (Array.isArray(given)) return given.every(Array.isArray) ? given : [given];
  if (given instanceof Object) return Object.values(given).map((one) => Object.values({ ...one }));
  return [[cells.get('input') ?? cells.get('prompt_0') ?? '']];
}

function likelihoodsOf(cells: Cells): number[] | undefined {
  const written = [...cells].filter(([name, cell]) => /^logit_\d+$/.test(name) && typeof cell === 'number');
  if (written.length > 0) return written.sort(([a], [b]) => byName(a, b)).map(([, cell]) => cell as number);
  const responses = [cells.get('filtered_resps')].flat(1);
  const isPairs = responses.every((pair) => Array.isArray(pair) && /^(true|false)$/i.test(asText(pair[1])));
  return isPairs ? responses.map((pair) => numberIn(first(pair)) ?? NaN) : undefined;
}

function choicesOf(cells: Cells, target: string, count: number): { choices?: string[]; gold?: number } {
  if (count < 2) return {};
  const endings = argumentsOf(cells).map(([, ending]) => asText(ending).trim());
  const isDistinct = endings.length === count && new Set(endings).size > 1;
  const choices = isDistinct ? endings : Array.from({ length: count }, (_, choice) => `choice ${choice + 1}`);
  const gold = /^\d+$/.test(target) && Number(target) < count ? Number(target) : choices.indexOf(target.trim());
  return { choices, ...(gold >= 0 && { gold }) };
}

function percentIn(cell: unknown): number | undefined {
  const share = scoreIn(cell);
  return share && numberIn(Number((100 * share).toPrecision(12)));
}

/** `flexible` is the same item's line under the flexible filter. It gives undefined for an item with no score. */
function loggedItem(cells: Cells, metric: string, flexible?: Cells): LoggedItem | undefined {
  const prompt = asText(first(argumentsOf(cells)[0]?.[0]));
  const target = asText(cells.get('target') ?? cells.get('truth'));
  const asked = fieldOf(cells.get('doc'), 'question');
  const promptEnd = prompt.length > QUESTION_END ? `…${prompt.slice(-QUESTION_END)}` : prompt;
  const requests = [{ kind: 'generation' as const, context: prompt, stops: [], maxTokens: 0 }];
  const base = { id: idOf(cells), preamble: 0, question: typeof asked === 'string' ? asked : promptEnd, requests };
  const likelihoods = likelihoodsOf(cells);
  const written = cells.get('resps') ?? cells.get('filtered_resps') ?? cells.get('logit_0');
  const text = likelihoods ? undefined : asText(first(written));

  // lmms-eval scores captions only as a whole, so each is scored again here.
  const captions = fieldOf(cells.get(metric), 'answer');
  if (Array.isArray(captions)) {
    const item = { ...base, target: { kind: 'caption' as const, captions: captions.map(asText) } };
    return { prompt, target, item, response: { kind: 'generation', text: text ?? '' } };
  }
  const [score, accuracy, lenient] = [cells.get(metric), cells.get('acc'), flexible?.get(metric)].map(percentIn);
  if (score === undefined) return undefined;
  // JSON cannot hold the infinite log-likelihood of a choice that was ruled out.
  const logLikelihoods = likelihoods?.every(Number.isFinite) ? likelihoods : undefined;
  const choices = choicesOf(cells, target, likelihoods?.length ?? 0);
  return {
    prompt,
    target,
    item: { ...base, target: { kind: 'logged', answers: [target], ...choices } },
    response: { kind: 'logged', score, accuracy, lenient: lenient && Math.max(score, lenient), logLikelihoods, text },
  };
}

function isMetric([name, cell]: [string, unknown]): boolean {
  const isScore = scoreIn(cell) !== undefined || (/cider$/.test(name) && cell instanceof Object);
  return isScore && !NOT_A_METRIC.test(name) && directionOf(name) === 'higher';
}

/** It gives undefined if the items have no scores of their own, as in a perplexity task. */
function samplesOf(rows: readonly TableRow[], label: string): Samples | undefined {
  // Many rows are looked at, so that a first item that lacks its score is refused and does not change the metric.
  const metrics = rows.slice(0, 100).flatMap(({ cells }) => [...cells].filter(isMetric).map(([name]) => name));
  const [metric] = metrics.sort(byPreference);
  if (metric === undefined) return undefined;
  // Since 0.4.7 an item has a line for each filter.
  const [headline] = [...new Set(rows.map(filterOf))].sort(byPreference);
  const flexibleRows = rows.filter((row) => filterOf(row) !== headline && /flexible/.test(filterOf(row)));
  const flexible = new Map(flexibleRows.map(({ cells }) => [idOf(cells), cells]));
  const items = new Map<string, LoggedItem>();
  for (const { cells, place } of rows.filter((row) => filterOf(row) === headline)) {
    const id = idOf(cells);
    const logged = id && loggedItem(cells, metric, flexible.get(id));
    const fault = `it lacks its "doc_id" or its "${metric}". Give the log as it was written.`;
    if (!logged) throw new InputError(`${label}, ${place}: ${fault}`);
    // Before 0.4.7 the other filters' lines are not marked, and come later.
    if (!items.has(id)) items.set(id, logged);
  }
  return { metric, items };
}

export const harnessSamples: Reader = {
  kind: 'samples',
  recognises: ({ json, text, label }) =>
    isDelimited(label)
      ? /(^|[,;\t])[" ]{0,2}doc_id"?[,;\t\r\n]/im.test(text)
      : /^[[{][^]*"doc_id"\s*:|^\{\s*"args"[^]*"model_args"/i.test(json),
  async read(file) {
    const samples = samplesOf(await readTable(file, [['doc_id']], { needs: 'a doc_id' }), file.label);
    return { log: samples && { samples } };
  },
};
