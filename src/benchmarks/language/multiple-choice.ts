/** A user's own questions, asked as ARC's are. */
import * as v from 'valibot';
import { folded, numberIn } from '../../spelling';
import type { Benchmark } from '../benchmark';
import { checkChoices, choiceExample, choicesIn, LETTERS } from '../choice';
import { questionPrompt } from '../protocol';
import { Text, type Row } from '../row';

/** Where the columns stop short of J, one named N or Y is something else than a choice. */
const USUAL_CHOICES = 10;

function readChoices(row: Row): string[] {
  if (row.has('choices')) return row.nested('choices', v.array(Text), 'a list, such as ["ice", "steam"]');
  return choicesIn(row, row.has(LETTERS[USUAL_CHOICES - 1]!) ? LETTERS : LETTERS.slice(0, USUAL_CHOICES));
}

/** A spreadsheet rewrites a number in a cell of its own, but not in a list: 1.50 becomes 1,5. "1,500" may be either. */
function choiceWithText(answer: string, choices: readonly string[]): number {
  const alike = choices.findIndex((choice) => folded(choice) === folded(answer));
  const valueOf = (text: string): number | undefined => (/[.,]\d{3}$/.test(text) ? undefined : numberIn(text));
  const equal = choices.filter((choice) => valueOf(answer) !== undefined && valueOf(choice) === valueOf(answer));
  return alike < 0 && equal.length === 1 ? choices.indexOf(equal[0]!) : alike;
}

function readGold(row: Row, choices: readonly string[]): number {
  const answer = row.text('answer').trim();
  const letter = /^\(?([a-z])[.)]?$/i.exec(answer)?.[1]?.toUpperCase() ?? '';
  const byLetter = LETTERS.slice(0, choices.length).indexOf(letter);
  const exact = choices.indexOf(answer);
  const byText = exact >= 0 ? exact : choiceWithText(answer, choices);
  // A capital letter beside a choice in lower case, such as "A" and the article "a", is the letter.
  const isPlainLetter = byLetter >= 0 && exact < 0 && answer === letter;
  if (byLetter >= 0 && byText >= 0 && byLetter !== byText && !isPlainLetter) {
    row.fail(
      `the answer "${answer}" is the letter of choice ${byLetter + 1} and the text of choice ${byText + 1}. ` +
        `Write "${letter})" for the first, or "${LETTERS[byText]})" for the second.`,
    );
  }
  if (byLetter >= 0 || byText >= 0) return byLetter >= 0 ? byLetter : byText;
  return row.fail(
    `the answer "${answer}" is not one of the ${choices.length} choices. ` +
      `Use a letter from A to ${LETTERS[choices.length - 1] ?? 'Z'}, or the choice's text.`,
  );
}

export const multipleChoice: Benchmark = {
  title: 'Multiple choice',
  layouts: [
    ['question', 'choices', 'answer'],
    ['question', 'A', 'B', 'answer'],
  ],
  sources: {},
  isGenerated: false,
  defaultShots: () => 0,
  read(row, task) {
    const prompt = questionPrompt(row.text('question').trim(), task.language);
    const choices = readChoices(row).map((choice) => choice.trim());
    checkChoices(row, choices);
    return choiceExample(prompt, choices, readGold(row, choices));
  },
};
