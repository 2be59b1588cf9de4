/** The language-transfer table, the same in the page and on the command line. */
import { isPerplexity, languageOf } from '../study/study';
import { languageName } from '../common/words';
import type { Report } from './report';
import { lossMeasureOf, type StageTransfer } from '../metrics/transfer';
import { formatValue, NO_VALUE, signed, type Measure } from './wording';

export interface Column {
  title: string;
  hint: string;
  isHeadline?: boolean;
  /** By stage. */
  values: string[];
  /** By stage: a second figure, such as the mean of perplexities beside the pooled one. */
  asides?: string[];
}

/** Only the columns that the study's tasks can fill. */
export function transferColumns({ study, transfer = [] }: Report): Column[] {
  const { source, target } = study.transfer!;
  const each = (word: (stage: StageTransfer) => string): string[] => transfer.map(word);
  const share = (value: number | null): string => formatValue(value, 'normalized accuracy');
  const lossOf = (code: string): Measure => lossMeasureOf(transfer[0]!.languages[code]!);

  const perplexity = (code: string): Column => {
    const measure = lossOf(code);
    const figure = (field: 'pooled' | 'mean' | 'bitsPerByte'): string[] =>
      each(({ languages }) => formatValue(languages[code]!.perplexity?.[field], measure));
    if (measure === 'bits per byte') return { title: languageName(code), hint: measure, values: figure('bitsPerByte') };
    return {
      title: languageName(code),
      hint: measure,
      values: figure('pooled'),
      asides: figure('mean').map((text) => `mean ${text}`),
    };
  };
  const accuracy = (code: string): Column => ({
    title: languageName(code),
    hint: 'accuracy',
    values: each(({ languages }) => share(languages[code]!.normalizedAccuracy)),
    asides: each(({ languages }) => `plain ${share(languages[code]!.plainAccuracy)}`),
  });

  const has = (code: string, wantsPerplexity: boolean): boolean =>
    study.tasks.some((task) => languageOf(task) === code && isPerplexity(task) === wantsPerplexity);
  const headline = (title: string, hint: string, word: (stage: StageTransfer) => string): Column => ({
    title,
    hint,
    isHeadline: true,
    values: each(word),
  });

  const columns = [
    has(source, true) &&
      headline('Forgetting', `rise, ${source} ${lossOf(source)}`, ({ forgetting }) => signed(forgetting, 1, '%')),
    has(target, true) &&
      headline('Learning', `fall, ${target} ${lossOf(target)}`, ({ learning }) => signed(learning, 1, '%')),
    has(target, false) && headline('Gain', `${target} accuracy`, ({ accuracyGain }) => signed(accuracyGain, 3)),
    ...[source, target].map((code) => has(code, true) && perplexity(code)),
    ...[source, target].map((code) => has(code, false) && accuracy(code)),
    has(source, false) &&
      has(target, false) && {
        title: 'Both',
        hint: 'accuracy',
        values: each(({ normalizedAccuracy }) => share(normalizedAccuracy)),
      },
  ];
  return columns
    .filter((column): column is Column => column !== false)
    .map((column) => ({ ...column, asides: column.asides?.map((aside) => (aside.endsWith(NO_VALUE) ? '' : aside)) }));
}
