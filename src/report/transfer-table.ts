/** The columns of the language-transfer table. */
import { languageName } from '../common/words';
import { lossMeasureOf, tasksIn, type StageTransfer } from '../metrics/transfer';
import type { Report } from './report';
import { formatValue, NO_VALUE, signed, type Measure } from './wording';

export interface Column {
  title: string;
  hint: string;
  isHeadline?: boolean;
  /** By stage. */
  values: string[];
  /** By stage: a second number, such as the mean of perplexities beside the pooled one. */
  asides?: string[];
}

/** Gives only the columns that the study's tasks can fill. */
export function transferColumns({ study, transfer = [] }: Report): Column[] {
  const { source, target } = study.transfer!;
  const withTexts = [source, target].filter((code) => tasksIn(study, code).texts.length > 0);
  const withBenchmarks = [source, target].filter((code) => tasksIn(study, code).benchmarks.length > 0);
  const lossOf = (code: string): Measure => lossMeasureOf(transfer[0]!.languages[code]!);
  const labelled = (label: string, texts: string[]): string[] =>
    texts.map((text) => (text === NO_VALUE ? '' : `${label} ${text}`));
  const shares = (read: (stage: StageTransfer) => number | null): string[] =>
    transfer.map((stage) => formatValue(read(stage), 'normalized accuracy'));

  const columns: Column[] = [];
  const addChange = (title: string, hint: string, field: 'forgetting' | 'learning' | 'accuracyGain'): void => {
    const values = transfer.map((own) =>
      field === 'accuracyGain' ? signed(own[field], 3) : signed(own[field], 1, '%'),
    );
    columns.push({ title, hint, isHeadline: true, values });
  };
  if (withTexts.includes(source)) addChange('Forgetting', `rise, ${source} ${lossOf(source)}`, 'forgetting');
  if (withTexts.includes(target)) addChange('Learning', `fall, ${target} ${lossOf(target)}`, 'learning');
  if (withBenchmarks.includes(target)) addChange('Gain', `${target} accuracy`, 'accuracyGain');
  for (const code of withTexts) {
    const [title, hint] = [languageName(code), lossOf(code)];
    const losses = (field: 'pooled' | 'mean' | 'bitsPerByte'): string[] =>
      transfer.map(({ languages }) => formatValue(languages[code]!.perplexity?.[field], hint));
    if (hint === 'bits per byte') columns.push({ title, hint, values: losses('bitsPerByte') });
    else columns.push({ title, hint, values: losses('pooled'), asides: labelled('mean', losses('mean')) });
  }
  for (const code of withBenchmarks) {
    const values = shares(({ languages }) => languages[code]!.normalizedAccuracy);
    const plain = shares(({ languages }) => languages[code]!.plainAccuracy);
    columns.push({ title: languageName(code), hint: 'accuracy', values, asides: labelled('plain', plain) });
  }
  if (withBenchmarks.length === 2)
    columns.push({ title: 'Both', hint: 'accuracy', values: shares((stage) => stage.normalizedAccuracy) });
  return columns;
}
