/** The language-transfer table, the same in the page and on the command line. */
import { languageName } from '../words';
import type { Report } from './report';
import type { StageTransfer } from './transfer';
import { formatValue, NO_VALUE, signed } from './wording';

export interface Column {
  title: string;
  hint: string;
  isHeadline?: boolean;
  /** By stage. */
  values: string[];
  /** By stage: a second figure, such as the mean of perplexities beside the pooled one. */
  asides?: string[];
}

/** Columns that no stage has a value for are left out once the run has ended. */
export function transferColumns({ study, transfer = [], isComplete }: Report): Column[] {
  const { source, target } = study.transfer!;
  const each = (word: (stage: StageTransfer) => string): string[] => transfer.map(word);
  const share = (value: number | null): string => formatValue(value, 'normalized accuracy');
  const lossOf = (code: string): 'bits per byte' | 'perplexity' =>
    transfer[0]!.languages[code]!.isInBits ? 'bits per byte' : 'perplexity';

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

  const columns: Column[] = [
    {
      title: 'Forgetting',
      hint: `rise, ${source} ${lossOf(source)}`,
      isHeadline: true,
      values: each(({ forgetting }) => signed(forgetting, 1, '%')),
    },
    {
      title: 'Learning',
      hint: `fall, ${target} ${lossOf(target)}`,
      isHeadline: true,
      values: each(({ learning }) => signed(learning, 1, '%')),
    },
    {
      title: 'Gain',
      hint: `${target} accuracy`,
      isHeadline: true,
      values: each(({ accuracyGain }) => signed(accuracyGain, 3)),
    },
    perplexity(source),
    perplexity(target),
    accuracy(source),
    accuracy(target),
    { title: 'Both', hint: 'accuracy', values: each(({ normalizedAccuracy }) => share(normalizedAccuracy)) },
  ];
  return columns
    .filter(({ values }) => !isComplete || values.some((value) => value !== NO_VALUE))
    .map((column) => ({ ...column, asides: column.asides?.map((aside) => (aside.endsWith(NO_VALUE) ? '' : aside)) }));
}
