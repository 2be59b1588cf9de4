/** The small words by which a reply denies, hedges, lists or concludes. Tasks often name no language, so most lists mix them. */
import { ARTICLES } from '../words';

const words = (...lines: string[]): ReadonlySet<string> => new Set(lines.join(' ').split(' '));

export const NEGATIONS = words(
  'not no never neither nor non cannot',
  'nicht kein keine keinen keiner nie niemals weder',
  'не нито никога няма',
  'pas não niet нет 不',
);

/** These set a thing against the answer, as in "rather than Paris". */
export const CONTRASTS = words(
  'than instead unlike except near',
  'statt anstatt außer nahe',
  'вместо освен отколкото близо',
);

/** These open a clause that states nothing, as in "whether it is Paris". */
export const HEDGES = words('if whether', 'ob falls', 'дали ако');

/** Each makes another name of the name that follows it, as West Virginia is not Virginia. */
export const QUALIFIERS = words(
  'north south east west northern southern eastern western central new old upper lower equatorial',
  'северна южна източна западна нова стара',
);

/** What follows one of these is a guess. */
export const GUESSES = words('maybe perhaps possibly', 'vielleicht', 'може');

export const OR = words('or', 'oder', 'или', 'ou oppure lub 或');
export const AND = words('and', 'und', 'и', 'et');

/** Each opens a clause. */
export const CONJUNCTIONS = words(
  'but while whereas because although though which however',
  'aber sondern während weil obwohl jedoch',
  'но докато защото въпреки който която което',
);

export const COPULAS = words('is are was were s be', 'ist sind war waren lautet', 'е са беше бяха');

/** A negation before one of these denies nothing, as in "not only". */
export const ONLY = words('only just', 'nur', 'само');
export const WRONG = words('wrong incorrect', 'falsch', 'грешно грешен');
export const ANSWER = words('answer correct boxed', 'antwort richtig', 'отговор отговорът');
export const CONCLUSIONS = words('so therefore thus actually', 'also daher somit', 'следователно значи');

export const YES = words('yes true', 'ja wahr', 'да вярно', 'oui sí');
export const NO = words('no false', 'nein falsch', 'не невярно', 'non нет');

export const OPERATORS = words('plus minus times x', 'mal', 'плюс минус');

const FUNCTION_WORDS: Record<string, ReadonlySet<string>> = {
  en: words(
    'a an the i m you we he she it they this that these those there here its his her their my your re ve ll d',
    'of in on at to for from by with as about do does did has have had can could will would may might must',
    'what who whom whose when where why how many much name called known think believe',
    'sure certainly course well okay ok hello hi hmm great good question sorry please let see today now also maybe perhaps either',
  ),
  de: words(
    'ich du wir er sie es dies diese dieser sein seine ihr ihre von vom im in am an auf zu zum zur für aus bei mit als',
    'hat haben wird wurde kann was wer wie wo wann welche welcher welches viel viele heißt klar natürlich gerne frage',
  ),
  bg: words(
    'аз ти ние той тя то те това този тази на в във от за с със по до се ли има',
    'кой коя кое кои какво какъв каква колко къде кога разбира',
  ),
};

/** Models often answer in English, whatever they were asked in, so the English words always count. */
export const isArticle = (word: string, language: string): boolean =>
  ARTICLES.get('en')!.includes(word) || (ARTICLES.get(language)?.includes(word) ?? false);

const ADVERB = /(al|ent|ab|ari|[tv]e|ain|ous)ly$/;
const GRAMMAR = [FUNCTION_WORDS.en!, NEGATIONS, HEDGES, OR, AND, CONJUNCTIONS, COPULAS, ANSWER, CONCLUSIONS, YES, NO];

export const isFunctionWord = (word: string, language: string): boolean =>
  ADVERB.test(word) ||
  (Object.hasOwn(FUNCTION_WORDS, language) && FUNCTION_WORDS[language]!.has(word)) ||
  isArticle(word, language) ||
  GRAMMAR.some((list) => list.has(word));

/** The plural in English and German, and the article in Bulgarian. */
export const ENDINGS = new Map([
  ['en', words('s es')],
  ['de', words('s e n en')],
  ['bg', words('ът ят та то те а я')],
]);

const counted = (line: string, first: number, step: number): [string, number][] =>
  line
    .split(' ')
    .flatMap((names, index) => names.split('/').map((name): [string, number] => [name, first + index * step]));

export const NUMBER_WORDS: ReadonlyMap<string, number> = new Map([
  ...counted('zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen', 0, 1),
  ...counted('fifteen sixteen seventeen eighteen nineteen', 15, 1),
  ...counted('twenty thirty forty fifty sixty seventy eighty ninety', 20, 10),
  ...counted('eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf', 1, 1),
  ...counted('нула едно две/два три четири пет шест седем осем девет десет единадесет дванадесет', 0, 1),
]);

export const SCALES: ReadonlyMap<string, number> = new Map(
  Object.entries({ hundred: 100, thousand: 1e3, million: 1e6, millionen: 1e6, милиона: 1e6, billion: 1e9 }),
);

/** Symbols that have a second spelling. */
export const SYMBOLS: ReadonlyMap<string, string> = new Map(
  Object.entries({ percent: '%', prozent: '%', процента: '%', '≤': '<=', '≥': '>=', '≠': '!=', '×': '*', '−': '-' }),
);
