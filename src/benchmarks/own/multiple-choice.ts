/** A user's own quiz, in any of the usual spellings. Its questions are asked as ARC's are. */
import { isInputError } from '../../common/errors';
import { isRecord } from '../../common/exact-json';
import { fieldOf, folded, numberIn, withoutZeroDecimals } from '../../common/spelling';
import type { Benchmark } from '../benchmark';
import { checkedChoices, choiceExample, LETTERS } from '../prompts';
import { isText, type Row } from '../row';
import { ANSWER, answerColumn, filled, OUTPUT, QUESTION } from './columns';
import { plainTextOf, promptPartsOf } from './prompt';

const LISTS = ['choices', 'options', 'answer_choices', 'answer_options', 'alternatives'];
const WRONG_LISTS = ['incorrect_answers', 'wrong_answers', 'distractors'];
const GOLD = [...ANSWER, 'correct', 'correct_option', 'correct_choice', 'answer_key', 'answerkey', 'key'];
const OTHER_GOLD = [...OUTPUT, 'label', 'solution', 'answer_index', 'answer_idx', 'correct_index'];
const GOLD_COLUMNS = [...GOLD, ...OTHER_GOLD];

/** Unless the choices reach the letter J, a column named N or Y is no choice. */
const USUAL_CHOICES = 10;
const NUMBERS = LETTERS.map((_, index) => String(index + 1));

const numbered = (stems: readonly string[], ...labels: string[][]): string[][] =>
  stems.flatMap((stem) => [stem, `${stem}_`].flatMap((start) => labels.map((own) => own.map((end) => start + end))));

/** The names of columns that hold one choice each, such as `A`, `option_a` or `choice1`. */
const COLUMN_SETS = [LETTERS, ...numbered(['option', 'choice', 'answer'], LETTERS, ['0', ...NUMBERS], NUMBERS)];
const WRONG_SETS = numbered(['distractor', 'incorrect_answer', 'wrong_answer'], NUMBERS);

const LABEL = /(?:^|\s)\(?([a-z])[.):]\s*/gi;

/** Cuts a text at the labels A, B, C… in their order. The first part is what goes before them. */
function cutAtLabels(text: string): string[] {
  const labels = [...text.matchAll(LABEL)];
  const first = labels.findLast(
    (label, index) => /a/i.test(label[1]!) && labels.slice(index).some(([, letter]) => /b/i.test(letter!)),
  );
  if (!first) return [text];
  const shapeOf = ([label]: RegExpExecArray): string => label.trim().replace(/[a-z]/, 'x').replace(/[A-Z]/, 'X');
  const cuts = [first];
  for (const label of labels.slice(labels.indexOf(first) + 1)) {
    if (label[1]!.toUpperCase() === LETTERS[cuts.length] && shapeOf(label) === shapeOf(first)) cuts.push(label);
  }
  const choices = cuts.map((cut, index) => text.slice(cut.index + cut[0].length, cuts[index + 1]?.index));
  // A prompt may end with the cue for its answer.
  const last = choices.pop()?.replace(/\n\s*(answer|antwort|отговор):\s*$/i, '');
  return cuts.length < 2 ? [text] : [text.slice(0, first.index), ...choices, last!];
}

/** Drops labels such as "A)". The prompt does not list the choices, so a label would only add a bias for some letter. */
function withoutLabels(choices: string[]): string[] {
  const labels = choices.map((choice) => /^\s*\(?([A-Z])[.):]\s*(?=\S)/i.exec(choice));
  const isLettered = labels.every((label, index) => label?.[1]!.toUpperCase() === LETTERS[index]);
  return isLettered ? choices.map((choice, index) => choice.slice(labels[index]![0].length)) : choices;
}

/** Reads choices from a list, an object by letter, ARC's `{text, label}`, or a text with letters in it. */
function listIn(row: Row, column: string): string[] {
  const value = row.value(column);
  if (typeof value === 'string') {
    const [before, ...choices] = cutAtLabels(value);
    if (before!.trim() === '') return choices;
  }
  const byLetter = (fields: object): unknown[] =>
    Object.keys(fields).map((_, index) => fieldOf(fields, LETTERS[index] ?? ''));
  const entries = isRecord(value) ? (fieldOf(value, 'text') ?? byLetter(value)) : value;
  const texts = Array.isArray(entries) && entries.map((entry) => fieldOf(entry, 'text') ?? entry);
  if (texts && texts.every(isText)) return withoutLabels(texts.map(String));
  return row.fail(`"${column}" cannot be read. Write it as a list, such as ["ice", "steam"].`);
}

const goldColumn = (row: Row): string => answerColumn(row, GOLD, OTHER_GOLD);

function inColumns(row: Row, columns: readonly string[]): string[] {
  const usable = row.has(columns[USUAL_CHOICES - 1]!) ? columns : columns.slice(0, USUAL_CHOICES);
  return usable.slice(0, usable.findLastIndex((column) => row.has(column)) + 1).map((column) => row.text(column));
}

/** The choices, if the row has columns for them. Otherwise they may be written in the question. */
export function listedChoices(row: Row): string[] | undefined {
  const [[list], [wrongList]] = [filled(row, LISTS), filled(row, WRONG_LISTS)];
  if (list) return listIn(row, list);
  const columns = COLUMN_SETS.find(([first, second]) => row.hasColumn(first!) && row.hasColumn(second!));
  if (columns) return inColumns(row, columns);
  const wrongColumns = WRONG_SETS.find(([first]) => row.has(first!));
  const wrong = wrongList ? listIn(row, wrongList) : wrongColumns && inColumns(row, wrongColumns);
  // A tie goes to the first choice, which must not always be the right one.
  return wrong && [row.text(goldColumn(row)), ...wrong].sort();
}

/** A spreadsheet rewrites a number in a cell of its own, but not in a list: 1.50 becomes 1,5. "1,500" may be either. */
function choiceWithText(answer: string, choices: readonly string[]): number {
  const alike = choices.findIndex((choice) => folded(choice) === folded(answer));
  const valueOf = (text: string): number | undefined => (/[.,]\d{3}$/.test(text) ? undefined : numberIn(text));
  const equal = choices.filter((choice) => valueOf(answer) !== undefined && valueOf(choice) === valueOf(answer));
  return alike < 0 && equal.length === 1 ? choices.indexOf(equal[0]!) : alike;
}

const notAChoice = (answer: string, { length }: readonly string[]): string =>
  `the answer "${answer}" is not one of the ${length} choices. ` +
  `Use a letter from A to ${LETTERS[length - 1] ?? 'Z'}, or the choice's text.`;

function goldOf(row: Row, choices: readonly string[]): number {
  const answer = row.text(goldColumn(row)).trim();
  const [, named = '', rest = ''] = /^(?:(?:option|choice)[ _]?)?\(?([a-z])(?:[.):]\s*(.*))?$/is.exec(answer) ?? [];
  const letter = named.toUpperCase();
  const place = LETTERS.slice(0, choices.length).indexOf(letter);
  const byLetter = rest === '' || folded(rest) === folded(choices[place] ?? '') ? place : -1;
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
  return row.fail(notAChoice(answer, choices));
}

/** Choices that are written in the question are cut out of it. */
export function quizIn(row: Row, typed: string): { question: string; choices: string[]; gold: number } {
  const listed = listedChoices(row);
  const [question = '', ...given] = listed ? [typed, ...listed] : cutAtLabels(typed);
  if (!listed && given.length === 0) {
    row.fail('it has no choices. Give them as a list in "choices", or in the columns A, B…, or use "question_answer".');
  }
  const choices = checkedChoices(
    row,
    given.map((choice) => choice.trim()),
  );
  return { question: question.trim(), choices, gold: goldOf(row, choices) };
}

/** A row is a quiz if it has columns of choices, or if its question lists choices and its answer is one of them. */
function isQuiz(row: Row): boolean {
  const hasColumns =
    [...LISTS, ...WRONG_LISTS].some((column) => row.hasColumn(column)) ||
    [...COLUMN_SETS, ...WRONG_SETS].some(([first, second]) => row.hasColumn(first!) && row.hasColumn(second!));
  try {
    return hasColumns || quizIn(row, row.firstOf(...QUESTION) ?? '').question !== '';
  } catch (error) {
    if (isInputError(error)) return false;
    throw error;
  }
}

/**
 * Rewrites answers that are positions as letters. A 0 shows that they count from 0, and the number of the last choice
 * shows that they count from 1. A file that shows neither or both is refused.
 */
function withLetters(rows: readonly Row[]): Row[] {
  const answers: { column: string; position: number; choices: string[] }[] = [];
  for (const row of rows) {
    const column = goldColumn(row);
    const text = withoutZeroDecimals(row.text(column).trim());
    const choices = /^\d\d?$/.test(text) ? listedChoices(row) : undefined;
    if (!choices) return [...rows];
    answers.push({ column, position: Number(text), choices });
  }
  const isChoice = ({ position, choices }: (typeof answers)[number]): boolean =>
    choices.some((choice) => numberIn(choice) === position);
  const isFromZero = answers.some(({ position }) => position === 0);
  const isFromOne = answers.some(({ position, choices }) => position === choices.length);
  const isPosition = answers.every(({ position, choices }) => position <= choices.length);
  const isNamedSo = answers.every(({ column }) => /_(index|idx)$/.test(column));
  if (!isNamedSo && answers.every(isChoice)) return [...rows];
  if (!isPosition || isFromZero === isFromOne) {
    const unclear = answers.findIndex((answer) => isNamedSo || !isChoice(answer));
    const { position, choices } = answers[unclear]!;
    rows[unclear]!.fail(notAChoice(String(position), choices));
  }
  return rows.map((row, index) => row.with({ answer: `${LETTERS[answers[index]!.position - Number(isFromOne)]})` }));
}

export const ownQuiz: Benchmark = {
  title: 'Multiple choice',
  layouts: [
    [QUESTION, 'choices', GOLD_COLUMNS],
    [QUESTION, GOLD_COLUMNS],
  ],
  isOwn: true,
  sources: {},
  isGenerated: false,
  defaultShots: () => 0,
  suits: isQuiz,
  regroup: withLetters,
  read(row, { language }, isChat) {
    const { turns, tools, contexts, question: typed } = promptPartsOf(row);
    const { question, choices, gold } = quizIn(row, typed);
    const before = isChat ? { turns: [] } : { turns, tools };
    const { prompt } = plainTextOf(row, { ...before, format: 'question', contexts, question }, language);
    return { ...choiceExample(prompt, choices, gold), turns, tools };
  },
};
