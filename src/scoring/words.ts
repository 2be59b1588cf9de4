/**
 * Reads a text as its numbers and words, without case, punctuation or articles. People write one number as 2,125.5 in
 * English, 2.125,5 in German and 2 125,5 in Bulgarian.
 */

/** A dash after a word, a digit or a bracket is no minus sign: it joins or subtracts. */
const SIGN = String.raw`(?:(?<![\p{L}\d)])[-−])?`;

/** The pattern of one number. In English, a plain space separates two numbers and not thousands. */
export function numeralPattern(language: string): string {
  const space = language === 'en' ? String.raw`[\u00a0\u2009\u202f]` : String.raw`[ \u00a0\u2009\u202f]`;
  return String.raw`${SIGN}(?:[1-9]\d{0,2}(?:${space}\d{3}(?!\d))+|\d+)(?:[.,]\d+)*`;
}

/**
 * Gives each value one spelling. A point or comma before three digits separates thousands, except for a point in
 * English. A comma does so in German too, since models often keep English commas there, and so do MGSM's answers.
 */
export function plainNumeral(numeral: string, language: string): string {
  const digits = numeral.replace(/[^\d.,]/g, '');
  const isEnglishDecimal = language === 'en' && /^\d+\.\d+$/.test(digits);
  const grouped = isEnglishDecimal ? null : /^([1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/.exec(digits);
  const decimal = grouped ? `${grouped[1]!.replace(/\D/g, '')}.${grouped[3] ?? ''}` : digits.replaceAll(',', '.');
  const [whole = '', ...fractions] = decimal.split('.');
  // Several marks that are not thousands make a date or a version.
  if (fractions.length > 1) return decimal;
  const value = `${whole.replace(/^0+(?=\d)/, '')}.${fractions.join('')}`.replace(/\.?0*$/, '');
  return /^[-−]/.test(numeral) && value !== '0' ? `-${value}` : value;
}

export function numeralsIn(text: string, language: string): string[] {
  const found = text.match(new RegExp(numeralPattern(language), 'gu')) ?? [];
  return found.map((numeral) => plainNumeral(numeral, language));
}

/** Bulgarian has none here, since it joins its article to the noun. */
export const ARTICLES = new Map([
  ['en', ['a', 'an', 'the']],
  ['de', ['der', 'die', 'das', 'den', 'dem', 'des', 'ein', 'eine', 'einen', 'einem', 'einer', 'eines']],
]);

const patterns = new Map<string, RegExp>();

/** A number is bracketed, so that it never runs together with the next. */
function wordsOf(text: string, language: string): string[] {
  if (!patterns.has(language)) {
    patterns.set(language, new RegExp(String.raw`${numeralPattern(language)}|[\p{L}\p{M}\p{N}]+`, 'gu'));
  }
  const words = text.normalize().toLowerCase().match(patterns.get(language)!) ?? [];
  return words.map((word) => (/^[-−\d]/.test(word) ? `(${plainNumeral(word, language)})` : word));
}

/** Reads the text with its articles and without, since the "A" of "U.S.A." or "vitamin A" only looks like one. */
function readings(text: string, language: string): string[][] {
  const words = wordsOf(text, language);
  const articles = ARTICLES.get(language) ?? [];
  const bare = words.filter((word, index) => !articles.includes(word) || index === words.length - 1);
  if (words.length === 0) return [];
  return bare.length < words.length ? [words, bare] : [words];
}

/** Words are joined with nothing, so that a hyphen or a full stop within a name does not count. */
const spelt = (words: readonly string[]): string => words.join('');

export const spellings = (text: string, language: string): string[] => readings(text, language).map(spelt);

function hasRun(words: readonly string[], spelling: string): boolean {
  return words.some((_, start) => {
    let [end, length] = [start, 0];
    while (end < words.length && spelling.startsWith(words[end]!, length)) length += words[end++]!.length;
    return length === spelling.length;
  });
}

interface TextWords {
  spellings: string[];
  /** Whether some run of whole words has one of these spellings. */
  hold(wanted: readonly string[]): boolean;
}

export function textWords(text: string, language: string): TextWords {
  const own = readings(text, language);
  return {
    spellings: own.map(spelt),
    hold: (wanted) => wanted.some((spelling) => own.some((words) => hasRun(words, spelling))),
  };
}

/** Whether some run of whole words in the text is one of the answers. */
export function containsWords(text: string, answers: readonly string[], language: string): boolean {
  const wanted = answers.flatMap((answer) => spellings(answer, language));
  return textWords(text, language).hold(wanted) || answers.includes(text.trim());
}
