/** Ready studies of public checkpoints, for a student who has none. */
import { addBenchmark, bundledTask, hubTask, withQuickCheck } from '../tasks/presets';
import { emptyStudy } from '../study/edit';
import type { Stage, Study } from '../study/study';
import type { ReadyStudy } from './walk';

function seriesOf(title: string, models: Record<string, string>): Study {
  const stages = Object.entries(models).map(([name, model]): Stage => ({ name, model, learned: [] }));
  return { ...emptyStudy(), title, stages };
}

const inEnglish = (study: Study): Study => [bundledTask('en'), hubTask('arc_easy', 'en')].reduce(addBenchmark, study);

const fromEnglish = (study: Study, target: string): Study => withQuickCheck(study, { source: 'en', target }, false);

const STUDIES: [note: string, study: Study][] = [
  [
    'Continued pretraining on billions of German tokens, and then instruction tuning.',
    fromEnglish(
      seriesOf('SmolLM-135M learns German', {
        base: 'HuggingFaceTB/SmolLM-135M',
        German: 'LemiSt/SmolLM-135M-de',
        instruct: 'LemiSt/SmolLM-135M-instruct-de-merged',
      }),
      'de',
    ),
  ],
  [
    'It was tuned on translations of the benchmarks themselves, so trust its perplexity and not its scores.',
    fromEnglish(
      seriesOf('SmolLM2-135M learns Bulgarian', {
        base: 'HuggingFaceTB/SmolLM2-135M',
        Bulgarian: 'petkopetkov/SmolLM2-135M-bg',
      }),
      'bg',
    ),
  ],
  [
    'What a model loses in plain English when it learns to chat.',
    inEnglish(
      seriesOf('SmolLM2-135M before and after instruction tuning', {
        base: 'HuggingFaceTB/SmolLM2-135M',
        instruct: 'HuggingFaceTB/SmolLM2-135M-Instruct',
      }),
    ),
  ],
  [
    'Three checkpoints of one pretraining run, about 250 billion tokens apart.',
    inEnglish(
      seriesOf(
        'SmolLM2-360M during pretraining',
        Object.fromEntries(
          [160_000, 320_000, 480_000].map((step) => [
            `step ${step}`,
            `HuggingFaceTB/SmolLM2-360M-intermediate-checkpoints@step-${step}`,
          ]),
        ),
      ),
    ),
  ],
];

export const PUBLIC_SERIES = STUDIES.map(([note, study]): ReadyStudy => ({ title: study.title!, note, study }));
