/** What the results files of lm-evaluation-harness, lmms-eval and lighteval share: a row of metrics for each task. */
import * as v from 'valibot';
import type { ScoreRecord } from '../../result/reading';
import { asText, fieldOf, numberIn, withLowerKeys } from '../../common/spelling';
import { isSetting } from '../names';

/** Which stage it is of is decided later, among all logs. */
export interface LoggedScore extends Omit<ScoreRecord, 'stage'> {
  /** How many items it rests on. */
  size?: number;
}

export interface LoggedResults {
  /** The model, or the adapter on it, with its revision. */
  model: string;
  /** The model under an adapter. */
  base?: string;
  scores: LoggedScore[];
  /** The tasks that have no score which is better when high or when low. */
  unread: string[];
}

export type Fields = Record<string, unknown>;

export const Fields = v.record(v.string(), v.unknown());
export const Settings = v.fallback(v.pipe(v.unknown(), v.transform(withLowerKeys), Fields), {});

/** Counts, errors, and measures of bias, which are best in the middle. */
const NO_SCORE = /stderr|^sample_|^samples$|^submission$|^bypass$|^likelihood_diff|^pct_(stereotype|male)|bias_score/i;

/** A key is a metric, and since 0.4 of the harness a filter after it, as in `acc,none`. */
export function scoresIn(task: string, row: Fields, isHigherBetter: (metric: string) => unknown): LoggedScore[] {
  return Object.entries(row).flatMap(([key, written]) => {
    const [metric = '', filter] = key.split(',');
    const value = numberIn(written);
    if (value === undefined || NO_SCORE.test(metric) || isSetting(metric)) return [];
    const errorOf = (kind: string): number | undefined =>
      numberIn(fieldOf(row, metric + kind + key.slice(metric.length)));
    const stated = isHigherBetter(metric);
    return {
      task,
      metric: !filter || filter.toLowerCase() === 'none' ? metric : `${metric}, ${filter}`,
      value,
      // lmms-eval adds an error that allows for items of one image or video.
      error: errorOf('_stderr_clustered') ?? errorOf('_stderr'),
      isLowerBetter: typeof stated === 'boolean' ? !stated : undefined,
    };
  });
}

/** An object, or the `a=1,b=2` of a command line. */
export function argumentsIn(given: unknown): Fields {
  const pairs = typeof given === 'string' && given.split(',').map((pair) => pair.trim().split(/=(.*)/s));
  return v.parse(Settings, pairs ? Object.fromEntries(pairs) : given);
}

/** The same text for `False` and false, for "256" and 256, and for a setting that is absent or null. */
export const settingText = (...values: unknown[]): string =>
  values.map((value) => asText(numberIn(value) ?? value ?? '').toLowerCase()).join();

export function withRevision(model: unknown, revision: unknown): string {
  const name = asText(model ?? '').replace(/[\\/]+$/, '');
  return !revision || revision === 'main' ? name : `${name}@${asText(revision)}`;
}

/** The settings of generation that decide how much a model may say, and whether it says it by chance. */
export function generationSetup(settings: Fields): Record<string, string> {
  const isSampled = (numberIn(settings.temperature) ?? 0) > 0 && settingText(settings.do_sample) !== 'false';
  return {
    'token limit': settingText(settings.max_gen_toks ?? settings.max_new_tokens ?? settings.max_tokens),
    sampling: isSampled ? settingText(settings.temperature, settings.top_p) : '',
  };
}
