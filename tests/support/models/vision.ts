/** The tiny vision-language models that tools/make_vision_fixtures.py wrote. */
import { join } from 'node:path';
import { itemScores } from '../../../src/result/scores';
import { FIXTURES } from '../paths';
import { readJson } from '../studies';

export const visionPath = (name: string) => join(FIXTURES, 'vision', name);
export const VISION_EXPECTED = readJson(visionPath('expected.json'));

const model = visionPath('idefics3');
export const VISION_STAGES = [
  { name: 'base', model },
  ...['decoder-lora', 'full-lora'].map((name) => ({ name, model, adapters: [visionPath(name)] })),
];
export const QUESTIONS = {
  name: 'questions',
  benchmark: 'question_answer',
  data: visionPath('questions.jsonl'),
  maxTokens: VISION_EXPECTED.maxTokens,
};

export const visionStudy = (change: object = {}) => ({
  precision: 'f32',
  stages: VISION_STAGES,
  tasks: [QUESTIONS],
  ...change,
});

// eslint-disable-next-line no-control-regex -- Python trims these too
const EDGES = /^[\s\x1c-\x1f]+|[\s\x1c-\x1f]+$/g;

export const textsOf = (result) =>
  itemScores(result).map(([items]) => items.map((item) => item?.text.replace(EDGES, '')));
