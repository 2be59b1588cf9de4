/** A user's own questions, each perhaps about an image, answered in the model's words. */
import { isRecord, jsonText } from '../../common/exact-json';
import { sum } from '../../common/numbers';
import { fieldOf } from '../../common/spelling';
import type { Benchmark } from '../benchmark';
import { LETTERS } from '../choice';
import { generatedExample } from '../generated';
import { isText, type Row } from '../row';
import { withoutImageMark } from '../vision/asking';
import { imageOf } from '../vision/records';
import { askedIn, userTurn, type Asked } from './asked';
import { ANSWER, answerColumn, CONVERSATION, OUTPUT, QUESTION } from './columns';
import { plainPromptOf } from './plain-prompt';
import { listedChoices, quizIn } from './quiz';

const MAX_TOKENS = 64;
/** For the words that lead up to an answer. */
const SPARE_TOKENS = 16;

/** More than most tokenizers need: a token for three letters, one for a digit or a mark, and more outside ASCII. */
function tokensIn(text: string): number {
  const pieces = text.match(/ ?[a-z]{1,3}| ?[^]/giu) ?? [];
  return sum(pieces.map((piece) => (/[\u0800-\u{10ffff}]/u.test(piece) ? 2.5 : /\P{ASCII}/u.test(piece) ? 1.25 : 1)));
}

/** Every stage gets the same limit, so it cannot come from one stage's tokenizer. */
function roomFor(answers: readonly string[]): number {
  const needed = answers.reduce((most, answer) => Math.max(most, tokensIn(answer)), 0) + SPARE_TOKENS;
  return MAX_TOKENS * Math.ceil(needed / MAX_TOKENS);
}

/** As written. Only a column of answers holds several; elsewhere a list is the JSON that the model is to write. */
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

/** Choices belong to the question, and the right one may be named by its text or by its letter. */
function withReferences(row: Row, asked: Asked): { asked: Asked; references: string[] } {
  if (asked.reply !== undefined) return { asked, references: [asked.reply] };
  if (!listedChoices(row)?.length) return { asked, references: referencesIn(row) };
  const { question, choices, gold } = quizIn(row, asked.question);
  const lines = choices.map((choice, index) => `${LETTERS[index]}. ${choice}`);
  return {
    asked: { ...asked, question: [question, ...lines].join('\n') },
    references: [choices[gold]!, LETTERS[gold]!],
  };
}

function withoutImageMarks(asked: Asked): Asked {
  const turns = asked.turns.map((turn) => ({ ...turn, content: withoutImageMark(turn.content) }));
  return { ...asked, turns, question: withoutImageMark(asked.question) };
}

export const questionAnswer: Benchmark = {
  title: 'Question and answer',
  layouts: [[QUESTION, [...ANSWER, ...OUTPUT]], [CONVERSATION]],
  isOwn: true,
  sources: {},
  isGenerated: true,
  defaultShots: () => 0,
  imageFiles: (image) => [image],
  read(row, task, isChat) {
    // KTO's files hold what the model is to avoid, too.
    if (row.has('completion') && /^false$/i.test(row.firstOf('label') ?? '')) {
      row.leaveOut('its "label" says that the completion is a bad one.');
    }
    const image = row.hasImage ? imageOf(row) : undefined;
    const typed = askedIn(row);
    const { asked, references } = withReferences(row, image === undefined ? typed : withoutImageMarks(typed));
    const { format, turns, tools } = asked;
    if (asked.question.trim() === '') {
      row.fail(
        image === undefined
          ? "the user's last turn is empty. Fill it in, or remove the row."
          : 'its question is only the mark <image>. Write the question, or use "caption".',
      );
    }
    const answers = references.map((reference) => reference.trim());
    const { prompt, gap, next } = plainPromptOf(row, asked, task.language);
    const isVerbatim = format === 'verbatim';
    // A completion may open with a line break. A model that is taught Alpaca's prompt may open with one too.
    const hasLines =
      format === 'alpaca' || (isVerbatim ? references : answers).some((text) => text.trimEnd().includes('\n'));
    const stops = hasLines ? (next ? [next] : []) : ['\n'];
    const shown = isVerbatim && !isChat ? references[0]! : answers[0]!;
    // A chat model ends its own turn.
    const asking = isChat ? { prompt: userTurn(asked), stops: [] } : { prompt, stops, gap };
    return {
      ...generatedExample({ ...asking, answers, rule: 'words', shown, maxTokens: roomFor(answers) }, task),
      question: (format === 'alpaca' ? userTurn(asked) : asked.question).trim(),
      image,
      ...(isChat && turns.length > 0 && { turns }),
      ...(isChat && tools && { tools }),
      ...(isVerbatim && { isVerbatim }),
    };
  },
};
