/** What the lessons' scripts have in common. */
import type { Result } from '../result/result';
import { emptyStudy } from '../study/edit';
import type { Stage, Study } from '../study/study';
import { addBenchmark, bundledTask, hubTask, withQuickCheck } from '../tasks/presets';
import type { Exhibit, ReadyStudy, Step } from './walk';

export const HEADINGS = {
  predict: { slug: 'predict', label: 'Predict', title: 'Predict what happens' },
  matrix: { slug: 'matrix', label: 'Matrix', title: 'Read the matrix' },
  items: { slug: 'items', label: 'Items', title: 'Look at what was forgotten' },
  methods: { slug: 'methods', label: 'Methods', title: 'Compare the methods' },
};

export function forgottenItems(task: number, from: number, to: number): Exhibit {
  return { kind: 'items', query: { task, from, to, filter: 'forgotten', search: '', page: 0 } };
}

/** With a `target` language it checks the transfer from English, and without one it checks English alone. */
function publicStudy(title: string, note: string, models: Record<string, string>, target?: string): ReadyStudy {
  const stages = Object.entries(models).map(([name, model]): Stage => ({ name, model, learned: [] }));
  const bare: Study = { ...emptyStudy(), title, stages };
  const study = target
    ? withQuickCheck(bare, { source: 'en', target }, false)
    : [bundledTask('en'), hubTask('arc_easy', 'en')].reduce(addBenchmark, bare);
  return { title, note, study };
}

const PRETRAINING = 'HuggingFaceTB/SmolLM2-360M-intermediate-checkpoints';

/** These are for a student who has no checkpoints. */
const PUBLIC_STUDIES = [
  publicStudy(
    'SmolLM-135M learns German',
    'Continued pretraining on billions of German tokens, and then instruction tuning.',
    {
      base: 'HuggingFaceTB/SmolLM-135M',
      German: 'LemiSt/SmolLM-135M-de',
      instruct: 'LemiSt/SmolLM-135M-instruct-de-merged',
    },
    'de',
  ),
  publicStudy(
    'SmolLM2-135M learns Bulgarian',
    'It was tuned on translations of the benchmarks themselves, so trust its perplexity and not its scores.',
    { base: 'HuggingFaceTB/SmolLM2-135M', Bulgarian: 'petkopetkov/SmolLM2-135M-bg' },
    'bg',
  ),
  publicStudy(
    'SmolLM2-135M before and after instruction tuning',
    'What a model loses in plain English when it learns to chat.',
    { base: 'HuggingFaceTB/SmolLM2-135M', instruct: 'HuggingFaceTB/SmolLM2-135M-Instruct' },
  ),
  publicStudy(
    'SmolLM2-360M during pretraining',
    'Three checkpoints of one pretraining run, about 250 billion tokens apart.',
    Object.fromEntries([160_000, 320_000, 480_000].map((step) => [`step ${step}`, `${PRETRAINING}@step-${step}`])),
  ),
];

export const runStep = ({ study }: Result, cost: string): Step => ({
  slug: 'run',
  label: 'Run',
  title: 'Run it yourself',
  paragraphs: [
    `What you see in this lesson is a recording. The button scores all ${study.stages.length} stages in this tab, from the weights and the items alone, and ` +
      `then compares each item with the recording. ${cost} The other steps work meanwhile, or without it.`,
  ],
  cut: 'all',
  exhibits: [{ kind: 'run' }],
});

export const recapStep = (cut: string, points: string[]): Step => ({
  slug: 'recap',
  label: 'Recap',
  title: 'What to remember',
  paragraphs: [],
  cut,
  exhibits: [{ kind: 'recap', points }],
});

export const reportStep = (cut: string): Step => ({
  slug: 'report',
  label: 'Report',
  title: 'Explore the whole report',
  paragraphs: [],
  cut,
  exhibits: [{ kind: 'report' }],
});

export const lastStep: Step = {
  slug: 'next',
  label: 'Your turn',
  title: 'Now try your own checkpoints',
  paragraphs: [
    'Drop a trainer’s output folder anywhere on this page, and each checkpoint becomes a stage. Or start from a public ' +
      'series. Each opens as a study that you can edit, and says what it will download before you run it.',
  ],
  cut: 'all',
  exhibits: [{ kind: 'studies', studies: PUBLIC_STUDIES }],
};
