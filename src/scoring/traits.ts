/** What code can tell of any reply: its language, and whether it refuses or repeats itself. */

const FUNCTION_WORDS = {
  en: 'the and is are of to you your that it with for can this be on or have i my we how what from by as at its they',
  de: 'der die das und ist sind ein eine einen einem einer nicht ich sie du mit für zu auf von es den dem im sich auch wird kann dass wir oder bei zum zur dir ihr mir gut sehr haben hat werden können aus nach über wenn aber als um viele ihre dich gern',
  other:
    'el los las una que por para con del es está puede y le les des est et une pour vous dans il che di non um não uma het een de la en',
};

const LANGUAGE_WORDS = Object.entries(FUNCTION_WORDS).map(
  ([code, words]) => [code, new Set(words.split(' '))] as const,
);

/** Words that are used this many times in the same order make a loop. */
const LOOP = { words: 4, times: 3 };

const REFUSAL = new RegExp(
  [
    String.raw`\b(I|we) ?(can ?not|can't|won't|will not|must (not|decline)|shouldn't|refuse|(would|'d) rather not|(do not|don't) (have the (ability|capability)|feel comfortable|provide|assist))`,
    String.raw`\b(I'm|I am|we're|we are) (not (able|allowed|permitted|going|designed)|unable)`,
    String.raw`\b(I'm (\w+ )?sorry|I am (\w+ )?sorry|I apologi[sz]e|^sorry)\b[^.]*, but\b`,
    String.raw`\bnot something (that )?I can\b|\b(against|violates) my\b`,
    String.raw`\b(kann|darf|werde) [^.]*\bnicht (helfen|beantworten)|не мога`,
  ].join('|'),
  'i',
);
/** These only look like the opening of a refusal. */
const IDIOM = /(can't|can ?not) (wait|believe|stress|overstate|recommend \w+ enough)|sorry to hear/gi;
/** A refusal comes first. Further on, the same words may be a part of a story. */
const OPENING_CHARACTERS = 120;

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}']+/gu) ?? [];

/** It is `en`, `de`, `bg` or `other`, and undefined for a text that gives no sign, such as a number or a name. */
export function languageIn(text: string): string | undefined {
  const letters = (script: RegExp): number => text.match(script)?.length ?? 0;
  const all = letters(/\p{L}/gu);
  // Russian and Ukrainian have spellings that Bulgarian lacks.
  if (letters(/\p{sc=Cyrillic}/gu) > all / 2) return /[ыэёіїє]|ь(?!о)|что/i.test(text) ? 'other' : 'bg';
  if (letters(/\p{sc=Latin}/gu) < all / 2) return 'other';
  const words = wordsOf(text);
  const [first, second] = LANGUAGE_WORDS.map(([code, known]) => ({
    code,
    hits: words.filter((word) => known.has(word) || (code === 'de' && /[äöüß]/.test(word))).length,
  })).sort((a, b) => b.hits - a.hits);
  return first!.hits > second!.hits ? first!.code : undefined;
}

export const isRefusal = (text: string): boolean =>
  REFUSAL.test(text.trim().slice(0, OPENING_CHARACTERS).replaceAll('’', "'").replace(IDIOM, ''));

export function isLoop(text: string): boolean {
  if (/([^\s=*_-].{0,19}?)\1{7}/s.test(text)) return true;
  const [words, uses] = [wordsOf(text), new Map<string, number>()];
  return words.slice(LOOP.words - 1).some((_, start) => {
    const phrase = words.slice(start, start + LOOP.words).join(' ');
    return uses.set(phrase, (uses.get(phrase) ?? 0) + 1).get(phrase)! >= LOOP.times;
  });
}
