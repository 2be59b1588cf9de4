/** npx tsx tools/agreement.ts [--list]: how often `question_answer`'s rule agrees with the labels of real replies. */
import { agreement, labelledReplies, RULES } from '../tests/support/results/replies';

for (const part of ['development', 'held-out']) {
  const replies = labelledReplies(part);
  console.log(`${part}: ${replies.length} replies, ${replies.filter(({ right }) => right).length} labelled right`);
  for (const [name, rule] of Object.entries(RULES)) {
    const { agreed, missed, passed, differing } = agreement(replies, rule);
    const share = ((100 * agreed) / replies.length).toFixed(1);
    console.log(`  ${name}: agrees on ${agreed} (${share}%), fails ${missed} right and passes ${passed} wrong`);
    if (name !== 'score' || !process.argv.includes('--list')) continue;
    for (const { right, question, reply } of differing) {
      console.log(`    ${right ? 'right' : 'wrong'}: ${question} ${JSON.stringify(reply)}`);
    }
  }
}
