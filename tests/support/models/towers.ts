/** The tiny LLaVA and Qwen models that tools/make_tower_fixtures.py wrote. */
import { join } from 'node:path';
import { FIXTURES } from '../paths';
import { readJson } from '../studies';
import { QUESTIONS, visionStudy } from './vision';

export const towerPath = (name: string) => join(FIXTURES, 'towers', name);
export const { families: FAMILIES, processors: PROCESSORS } = readJson(towerPath('expected.json'));
export const TOWER_QUESTIONS = { ...QUESTIONS, data: towerPath('questions.jsonl') };

export const baseOf = (family: string) => ({ name: 'base', model: towerPath(family) });
export const tunedOf = (family: string) => ({
  ...baseOf(family),
  name: 'tuned',
  adapters: [towerPath(`${family}-lora`)],
});

export const towerStudy = (stages: object[], change: object = {}) =>
  visionStudy({ stages, tasks: [TOWER_QUESTIONS], ...change });

export const expectedTexts = (family: string, stage: string) => FAMILIES[family][stage].answers.map(({ text }) => text);
