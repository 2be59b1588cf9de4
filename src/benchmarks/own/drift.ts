/** Drift needs prompts alone. A row asks for the first stage's reply, and run/drift.ts then has every stage score it. */
import type { Benchmark } from '../benchmark';
import { CONVERSATION, QUESTION } from './columns';
import { ASKS_FOR_REPLIES, promptPartsOf, replyTo } from './prompt';

/** A change of manner shows in the opening of a reply. */
const MAX_TOKENS = 24;

export const drift: Benchmark = {
  ...ASKS_FOR_REPLIES,
  title: 'Drift from the first stage’s replies',
  layouts: [[QUESTION], [CONVERSATION]],
  read(row, task, isChat) {
    const parts = promptPartsOf(row, { needsAnswer: false });
    const asked = replyTo(row, parts, task, isChat, task.maxTokens ?? MAX_TOKENS);
    return { ...asked, target: { kind: 'reply', answers: [''] } };
  },
};
