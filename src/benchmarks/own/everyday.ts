/** The rows of the everyday suite. Each has a prompt, and names the check that its reply must pass. */
import * as v from 'valibot';
import { CHECK_NAMES } from '../../scoring/checks';
import type { Target } from '../../scoring/scores';
import type { Benchmark } from '../benchmark';
import { textTarget } from '../prompts';
import type { Row } from '../row';
import { ASKS_FOR_REPLIES, promptPartsOf, replyTo } from './prompt';

function targetOf(row: Row): Target {
  const wanted = row.nested('wanted', v.array(v.string()), '["Paris"]');
  const name = row.text('check');
  if (name === 'answer') return textTarget(wanted, 'words');
  const check = CHECK_NAMES.find((known) => known === name) ?? row.fail(`there is no check "${name}".`);
  return { kind: 'check', check, answers: wanted };
}

export const everyday: Benchmark = {
  ...ASKS_FOR_REPLIES,
  title: 'Everyday abilities',
  layouts: [['question', 'check', 'wanted', 'max_tokens']],
  read(row, task, isChat) {
    const maxTokens = task.maxTokens ?? Number(row.text('max_tokens'));
    return { ...replyTo(row, promptPartsOf(row), task, isChat, maxTokens), target: targetOf(row) };
  },
};
