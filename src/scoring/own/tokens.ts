/** Splits a text into its words, numbers and symbols. Case, articles, quotes and Markdown's emphasis are gone. */
import { numeralPattern, plainNumeral } from '../words';
import { CONJUNCTIONS, COPULAS, isArticle, isFunctionWord, NUMBER_WORDS, SCALES, SYMBOLS } from './lexicon';

export interface Token {
  /** The text is in lower case, and a number has one spelling for each value. */
  text: string;
  kind: 'word' | 'number' | 'symbol';
  written: string;
  /** It carries meaning, unlike a function word such as "of" or "is". */
  isContent: boolean;
  /** The punctuation and the space that follow it. */
  after: string;
  position: number;
  sentence: number;
  clause: number;
  opensBullet: boolean;
}

export const isListLetter = (token?: Token): boolean =>
  /^[A-Z]$/.test(token?.written ?? '') && /^\)\s/.test(token!.after);

const BULLET = '\u2022';
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{M}\p{N}]`;
/** Signs that end a name belong to it, as in C++, C# and A-. */
const WORD = String.raw`[${UNSPACED}]|(?:${LETTER})+(?:(?:[+#]+|(?<=\b[A-Z])-)(?![\p{L}\p{N}]))?`;
const SYMBOL = String.raw`!=+|[-<>=+*/\\^|&]{2,}(?<!--)|(?<=\d ?)[-−–](?= ?\d)|(?<=\d):(?=\d)|(?!\x60)[\p{Sm}\p{Sc}\p{So}*/\\^&%#@]`;
const BRACKET = String.raw`|[()[\]{}]`;

const patterns = new Map<string, RegExp>();

function patternOf(language: string, hasBrackets: boolean): RegExp {
  const key = `${language} ${hasBrackets}`;
  if (!patterns.has(key)) {
    const source = `(${numeralPattern(language)})|(${WORD})|${SYMBOL}${hasBrackets ? BRACKET : ''}`;
    patterns.set(key, new RegExp(source, 'gu'));
  }
  return patterns.get(key)!;
}

function withoutMarkup(text: string): string {
  // A lone "42. " is an answer, and not the number of an entry in a list.
  const isNumbered = /^[ \t]*1[.)] /m.test(text) && /^[ \t]*2[.)]( |$)/m.test(text);
  return text
    .normalize()
    .replace(/[₀-₉]/g, (digit) => digit.normalize('NFKC'))
    .replace(/```\w*\n/g, '```\n')
    .replace(isNumbered ? /^[ \t]*(?:[-*]|\d\d?[.)]) +/gm : /^[ \t]*[-*] +(?=[\p{L}*"`\d])/gmu, BULLET)
    .replace(/^#{1,6} +(?=\S)|\\[()[\]]|\\(?=boxed)/gm, ' ')
    .replace(/(?<![\p{L}\p{N}*])(\*{1,3}|\${1,2})(?=[^\s*$])([^*$\n]*[^\s*$])\1(?![\p{L}\p{N}])/gu, '$2')
    .replace(/n['’]t\b/gi, ' not')
    .replace(/(?<![\p{L}\p{N}.])\.(?=\d)/gu, '0.');
}

type Bare = Pick<Token, 'text' | 'kind' | 'written' | 'after'>;

function bareTokens(text: string, language: string, hasBrackets: boolean): Bare[] {
  const found = [...text.matchAll(patternOf(language, hasBrackets))];
  return found.map((match, position) => {
    const [written, numeral, word] = match;
    const after = text.slice(match.index + written.length, found[position + 1]?.index);
    const lower = written.toLowerCase();
    const value = numeral === undefined ? NUMBER_WORDS.get(lower)?.toString() : plainNumeral(numeral, language);
    if (value !== undefined) return { text: value, kind: 'number', written, after };
    const symbol = SYMBOLS.get(lower);
    return { text: symbol ?? lower, kind: word && !symbol ? 'word' : 'symbol', written, after };
  });
}

/** "Twenty-one" and "3 million" are one number each. */
function withWholeNumbers(tokens: readonly Bare[]): Bare[] {
  const joined: Bare[] = [];
  for (const token of tokens) {
    const last = joined.at(-1);
    const [value, scale] = [Number(last?.text), SCALES.get(token.text)];
    const isAdded = NUMBER_WORDS.has(token.written) && value >= 20 && value % 10 === 0 && !/\d/.test(last!.written);
    if (last?.kind === 'number' && /^[ -]$/.test(last.after) && (scale || isAdded)) {
      const whole = scale ? Math.round(value * scale) : value + Number(token.text);
      joined[joined.length - 1] = { ...last, text: String(whole), after: token.after };
    } else joined.push(token);
  }
  return joined;
}

/** The last letter of "U.S.A." is no article, nor is that of "vitamin A". */
function isBareArticle(
  { text, written, after }: Bare,
  next: Bare | undefined,
  isFirst: boolean,
  language: string,
): boolean {
  const isLetter = written === 'A' && (!isFirst || COPULAS.has(next?.text ?? ''));
  const isOperand = next?.kind === 'symbol' && after === ' ' && text === 'a';
  return next !== undefined && isArticle(text, language) && /^ ["'“„`]?$/.test(after) && !isLetter && !isOperand;
}

/** With `hasBrackets`, as for code, brackets are symbols and not punctuation. */
export function tokensOf(source: string, language: string, hasBrackets = false): Token[] {
  const text = withoutMarkup(source);
  const bare = withWholeNumbers(bareTokens(text, language, hasBrackets));
  const tokens: Token[] = [];
  let [sentence, clause, isFirst, opensBullet] = [0, 0, true, text.trimStart().startsWith(BULLET)];
  for (const [position, token] of bare.entries()) {
    if (isBareArticle(token, bare[position + 1], isFirst, language)) continue;
    if (CONJUNCTIONS.has(token.text)) clause++;
    const { text: own, kind, written, after } = token;
    const isContent = !isFunctionWord(own, language);
    tokens.push({ text: own, kind, written, after, isContent, position: tokens.length, sentence, clause, opensBullet });
    // A colon leads up to what follows it, even on another line.
    isFirst = /[.!?]\S*\s|[。！？]|^[^:]*\n/.test(token.after);
    opensBullet = token.after.includes(BULLET);
    if (isFirst) sentence++;
    if (isFirst || /[,;:()，、—]| [-–] /.test(token.after)) clause++;
  }
  return tokens;
}
