/** Tables and logs as people publish them, and what the terminal and the page must say of each. */
import { join } from 'node:path';
import { ROOT } from '../paths';

export const casePath = (name: string): string => join(ROOT, 'tests/fixtures/imports', name);

const fell = (task: string, from: string, to: string, change: string): RegExp =>
  new RegExp(`"${task}"[^"]* from [\\d.]+ at "${from}" to [\\d.]+ at "${to}": ${change.replace('+', '\\+')}`);
const tuned = (task: string, change: string): RegExp => fell(task, 'base', 'tuned', change);

const LEARNED_IN_TURN = { average: [null, 80, 65, 66.7], forgetting: [null, null, 20, 20] };

interface Case {
  says: RegExp[];
  /** Those that get a verdict. */
  tasks?: string[];
  average?: (number | null)[];
  forgetting?: (number | null)[];
  /** A question comes first: its words, the reading to pick, and the flag for that. */
  asks?: { text: string; label: string; flag: string[] };
}

export const CASES: Record<string, Case> = {
  'tables/extra-column.csv': { ...LEARNED_IN_TURN, says: [fell('MMLU', 'Zero-shot', 'After task 3', '−10.0')] },
  'tables/named-in-words.csv': { ...LEARNED_IN_TURN, says: [fell('MMLU', 'Zero-shot', 'FT on TextVQA', '−10.0')] },
  'tables/zero-shot-last.csv': { ...LEARNED_IN_TURN, says: [fell('A', 'T1', 'T3', '−30.0')] },
  'tables/unfinished.csv': {
    average: [null, 80, 65],
    forgetting: [null, null, 20],
    says: [fell('A', 'T1', 'T2', '−20.0')],
  },
  'tables/steps.csv': { forgetting: [null, 1, 2, 3, 4, 5, 6], says: [fell('gsm8k', '0', '600', '−12.0')] },
  'tables/base-and-tuned.csv': { forgetting: [null, 10.7], says: [tuned('gsm8k', '−30.0')] },
  'tables/tasks-as-rows.csv': {
    says: [
      fell('MMLU', 'base', 'dpo', '−5.0'),
      fell('HellaSwag', 'base', 'dpo', '−5.0'),
      fell('GSM8K', 'base', 'dpo', '+13.0'),
    ],
  },
  'tables/long.csv': { says: [fell('MMLU', 'base', 'sft', '−3.5'), fell('GSM8K', 'base', 'sft', '+14.0')] },
  'tables/summary-with-metric.csv': {
    says: [fell('mmlu', 'base', 'sft', '−3.5'), fell('gsm8k', 'base', 'sft', '+14.0')],
  },
  'tables/size-column.csv': { tasks: ['arc'], says: [tuned('arc', '−20.0')] },
  'tables/error-rate.csv': { average: [60, 60], says: [/Worse, with no error bars\s+"wer"/, tuned('wer', '+22.0')] },
  'tables/with-stderr.csv': {
    tasks: ['arc', 'gsm8k'],
    says: [tuned('arc', '−20.0 \\(−23.1 to −16.9\\)'), /Held\s+"gsm8k"/],
  },
  'tables/trainer-log.csv': {
    tasks: ['eval/loss', 'eval/accuracy'],
    says: [fell('eval/accuracy', '100', '200', '−20.0'), /"eval\/loss", where lower is better, rose/],
  },
  'tables/fractions-beside-points.csv': {
    says: [tuned('arc', '−30.0'), tuned('gsm8k', '−30.0'), tuned('bleu', '−0.2')],
  },
  'tables/one-row-in-fractions.csv': {
    asks: { text: 'two scales', label: 'They are fractions', flag: ['--scale', 'fractions'] },
    says: [tuned('arc', '−2.0')],
  },
  'tables/plus-in-a-name.csv': { tasks: ['HumanEval', 'HumanEval+'], says: [tuned('HumanEval\\+', '−10.0')] },
  'tables/empty-row.csv': { forgetting: [null, null], says: [/Only "base" has a score on "arc" and "gsm8k"/] },
  'logs/by-name': {
    asks: {
      text: 'In which order',
      label: '"Llama-3.2-1B" came earlier',
      flag: ['--order', 'Llama-3.2-1B,finance-1b'],
    },
    says: [fell('arc', 'Llama-3.2-1B', 'finance-1b', '−30.0')],
  },
  'logs/rerun': { forgetting: [null, 12.5], says: [tuned('piqa', '−12.0'), tuned('sciq', '−13.0')] },
  'logs/lighteval': { tasks: ['mmlu'], says: [/Forgotten\s+"mmlu"/, tuned('mmlu', '−20.0')] },
  'logs/other-settings': {
    forgetting: [null, null],
    says: [/Not compared/, /differ in their thinking and token limit/],
  },
  'logs/standard-errors': { says: [/Forgotten\s+"piqa"/, /Cannot tell yet\s+"wsc"/] },
  'logs/mgsm-filters': { tasks: ['mgsm_direct_de'], says: [tuned('mgsm_direct_de', '−24.0')] },
  'logs/two-scores': {
    says: [tuned('mme \\(mme_perception_score\\)', '−390.0'), tuned('mme \\(mme_cognition_score\\)', '+5.0')],
  },
  'logs/part-of-a-group': { says: [tuned('mmlu_law', '−40.0'), /on "mmlu", so that cannot be compared/] },
};
