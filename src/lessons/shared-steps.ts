/** The steps that every lesson has. */
import type { Result } from '../result/result';
import { PUBLIC_SERIES } from './public-series';
import type { Step } from './walk';

export const runStep = ({ study }: Result, cost: string): Step => ({
  slug: 'run',
  label: 'Run',
  title: 'Run it yourself',
  paragraphs: [
    `The button above scores all ${study.stages.length} stages in this tab, from the weights and the items alone, and ` +
      `then compares each item with the recording. ${cost} The other steps work meanwhile, or without it.`,
  ],
  cut: 'all',
  exhibits: [{ kind: 'run' }],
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
  exhibits: [{ kind: 'studies', studies: PUBLIC_SERIES }],
};
