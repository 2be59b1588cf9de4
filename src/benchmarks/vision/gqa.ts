import type { MatchRule } from '../../scoring/match';
import { textTarget } from '../prompts';
import { imageBenchmark, lmmsSource, lmmsSplits, SHORT_ANSWER, textsIn } from './vision';

/** GQA's own script tests plain equality, and each tool that calls it cleans the answers first, in its own way. */
const RULES: Record<string, MatchRule> = {
  lmms_eval: 'gqa',
  llava: 'gqa-llava',
  lavis: 'gqa-lavis',
  raw_exact: 'exact',
};

const imageTable = lmmsSource('GQA', 'testdev', { config: 'testdev_balanced_images' });
const balanced = { config: 'testdev_balanced_instructions', description: 'the balanced test-dev split', imageTable };

export const gqa = imageBenchmark({
  title: 'GQA',
  layouts: ['question', 'id', 'question_id'].map((column) => [column, 'answer']),
  splits: lmmsSplits('gqa', 'GQA', 'testdev', balanced),
  scorers: Object.fromEntries(Object.keys(RULES).map((name) => [name, `exact match (${name})`])),
  recognises: (row) => row.has('imageId'),
  prompt: (question) => question + SHORT_ANSWER,
  maxTokens: 16,
  ask(row, { scorer = 'lmms_eval', language }) {
    if (row.firstOf('isBalanced')?.toLowerCase() === 'false') row.leaveOut('GQA scores only its balanced questions.');
    const id = row.firstOf('question_id', 'questionId', 'id');
    return { id, target: textTarget(textsIn(row, 'answer'), RULES[scorer]!, language) };
  },
});
