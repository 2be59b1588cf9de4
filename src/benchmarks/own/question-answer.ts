/** A user's own questions, each perhaps about an image, answered in the model's words. */
import { isRecord, jsonText } from '../../common/exact-json';
import { sum } from '../../common/numbers';
import { fieldOf } from '../../common/spelling';
import { LETTERS, textTarget, writtenAnswer } from '../prompts';
import { isText, type Row } from '../row';
import { imageOf, withoutImageMark } from '../vision/vision';
import { ANSWER, answerColumn, CONVERSATION, OUTPUT, QUESTION } from './columns';
import { listedChoices, quizIn } from './multiple-choice';
import { plainTextOf, promptPartsOf, userTurn, type PromptParts } from './prompt';

const MAX_TOKENS = 64;
/** A reply needs these tokens for the words that lead up to its answer. */
const SPARE_TOKENS = 16;

/** Counts more tokens than most tokenizers need: one for three letters, a digit or a mark, and more outside ASCII. */
function tokensIn(text: string): number {
  const pieces = text.match(/ ?[a-z]{1,3}| ?[^]/giu) ?? [];
  return sum(pieces.map((piece) => (/[\u0800-\u{10ffff}]/u.test(piece) ? 2.5 : /\P{ASCII}/u.test(piece) ? 1.25 : 1)));
}

/** Every stage gets the same limit, so it cannot come from one stage's tokenizer. */
function maxTokensFor(answers: readonly string[]): number {
  const needed = answers.reduce((most, answer) => Math.max(most, tokensIn(answer)), 0) + SPARE_TOKENS;
  return MAX_TOKENS * Math.ceil(needed / MAX_TOKENS);
}

/** The right answers as written. Only an answer column holds several. Elsewhere, a list is JSON for the model to write. */
function referencesIn(row: Row): string[] {
  const column = answerColumn(row, ANSWER, OUTPUT);
  const cell = row.cell(column);
  const whole = [isText(cell) ? String(cell) : jsonText(cell)];
  if (!ANSWER.includes(column)) return whole;
  const value = row.value(column);
  // TriviaQA and SQuAD keep their lists in an object.
  const inner = fieldOf(value, 'aliases') ?? (fieldOf(value, 'answer_start') ? fieldOf(value, 'text') : undefined);
  if (!Array.isArray(inner) && !row.isList(column)) return whole;
  const listed = inner ?? value;
  if (Array.isArray(listed) && listed.some((entry) => isRecord(entry) || Array.isArray(entry))) return whole;
  if (Array.isArray(listed) && listed.length > 0 && listed.every((entry) => isText(entry) && String(entry).trim())) {
    return listed.map(String);
  }
  return row.fail(`"${column}" cannot be read. Write it as text, or a list such as ["Sofia", "София"].`);
}

/** Choices are added to the question, and the right one may be named by its text or by its letter. */
function withReferences(row: Row, parts: PromptParts): PromptParts & { references: string[] } {
  if (parts.reply !== undefined) return { ...parts, references: [parts.reply] };
  if (!listedChoices(row)?.length) return { ...parts, references: referencesIn(row) };
  const { question, choices, gold } = quizIn(row, parts.question);
  const lines = choices.map((choice, index) => `${LETTERS[index]}. ${choice}`);
  return { ...parts, question: [question, ...lines].join('\n'), references: [choices[gold]!, LETTERS[gold]!] };
}

function withoutImageMarks(parts: PromptParts): PromptParts {
  const turns = parts.turns.map((turn) => ({ ...turn, content: withoutImageMark(turn.content) }));
  return { ...parts, turns, question: withoutImageMark(parts.question) };
}

export const ownQuestions = writtenAnswer({
  title: 'Question and answer',
  layouts: [[QUESTION, [...ANSWER, ...OUTPUT]], [CONVERSATION]],
  isOwn: true,
  isChatted: true,
  sources: {},
  imageFiles: (image) => [image],
  ask(row, { language }, isChat) {
    // Files for KTO training also hold completions that the model is to avoid.
    const isLabelled = ['completion', ...CONVERSATION].some((column) => row.has(column));
    const marks = isLabelled ? ['kto_tag', 'label'] : ['kto_tag'];
    const mark = marks.find((column) => row.has(column) && /^false$/i.test(String(row.cell(column)).trim()));
    if (mark) row.leaveOut(`its "${mark}" says that the completion is a bad one.`);
    const image = row.hasImage ? imageOf(row) : undefined;
    const typed = promptPartsOf(row);
    const parts = withReferences(row, image === undefined ? typed : withoutImageMarks(typed));
    const { format, turns, tools, references } = parts;
    if (parts.question.trim() === '') {
      if (image === undefined) row.fail("the user's last turn is empty. Fill it in, or remove the row.");
      row.fail('its question is only the mark <image>. Write the question, or use "caption".');
    }
    const answers = references.map((reference) => reference.trim());
    const question = (format === 'alpaca' ? userTurn(parts) : parts.question).trim();
    const isVerbatim = format === 'verbatim';
    const target = textTarget(answers, 'words', language);
    const common = { target, maxTokens: maxTokensFor(answers), question, image, ...(isVerbatim && { isVerbatim }) };
    // A chat model ends its own turn.
    if (isChat) return { ...common, prompt: userTurn(parts), stops: [], turns, tools, trained: parts.trained };

    const { prompt, next } = plainTextOf(row, parts, language);
    const shown = isVerbatim ? references : answers;
    // A completion may open with a line break, and so may the reply to Alpaca's prompt.
    const hasLines = format === 'alpaca' || shown.some((text) => text.trimEnd().includes('\n'));
    const stops = hasLines ? (next ? [next] : []) : ['\n'];
    return { ...common, prompt, stops, shown: shown[0], gap: format === 'question' ? ' ' : '' };
  },
});
