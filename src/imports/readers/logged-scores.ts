/** What the results files of lm-evaluation-harness, lmms-eval and lighteval share: a row of metrics for each task. */
import { isRecord } from '../../common/exact-json';
import { asText, fieldOf, numberIn, withLowerKeys } from '../../common/spelling';
import { isSetting } from '../names';
import type { LoggedScore } from './reader';

export type Fields = Record<string, unknown>;

/** Counts, errors, and measures of bias, which are best in the middle. */
const NO_SCORE = /stderr|^sample_|^samples$|^submission$|^bypass$|^likelihood_diff|^pct_(stereotype|male)|bias_score/i;

/** Reads settings from an object, or from the `a=1,b=2` of a command line. The keys come out in lower case. */
export function fieldsIn(given: unknown): Fields {
  if (typeof given !== 'string') return isRecord(given) ? (withLowerKeys(given) as Fields) : {};
  return fieldsIn(Object.fromEntries(given.split(',').map((pair) => pair.trim().split(/=(.*)/s))));
}

/** A key is a metric. Since 0.4 of the harness a filter follows it, as in `acc,none`. */
export function scoresIn(task: string, row: Fields, isHigherBetter: (metric: string) => unknown): LoggedScore[] {
  return Object.entries(row).flatMap(([key, written]) => {
    const [metric = '', filter] = key.split(',');
    const value = numberIn(written);
    if (value === undefined || NO_SCORE.test(metric) || isSetting(metric)) return [];
    const errorOf = (kind: string): unknown => fieldOf(row, metric + kind + key.slice(metric.length));
    const stated = isHigherBetter(metric);
    return {
      task,
      metric: !filter || filter.toLowerCase() === 'none' ? metric : `${metric}, ${filter}`,
      value,
      // lmms-eval adds an error that allows for items that share an image or a video.
      error: numberIn(errorOf('_stderr_clustered')) ?? numberIn(errorOf('_stderr')),
      isLowerBetter: typeof stated === 'boolean' ? !stated : undefined,
    };
  });
}

/** Gives the same text for `False` and false, for "256" and 256, and for a setting that is absent or null. */
export const settingText = (...values: unknown[]): string =>
  values.map((value) => asText(numberIn(value) ?? value ?? '').toLowerCase()).join();

export function withRevision(model: unknown, revision: unknown): string {
  const name = asText(model ?? '').replace(/[\\/]+$/, '');
  return !revision || revision === 'main' ? name : `${name}@${asText(revision)}`;
}

/** Picks the generation settings that change a score: the token limit and sampling. */
export function generationSetup(settings: Fields): Record<string, string> {
  const isSampled = (numberIn(settings.temperature) ?? 0) > 0 && settingText(settings.do_sample) !== 'false';
  return {
    'token limit': settingText(settings.max_gen_toks ?? settings.max_new_tokens ?? settings.max_tokens),
    sampling: isSampled ? settingText(settings.temperature, settings.top_p) : '',
  };
}
