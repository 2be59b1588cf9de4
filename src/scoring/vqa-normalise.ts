/** The steps by which the VQA scorers clean an answer, with their accidents kept. */

const MARKS = /[;/[\]"{}()=+\\_\-><@`,?!]/g;
/** The original passes a flag of this value where a count belongs. */
const MOST_STOPS = 32;

const NUMBERS = 'zero one two three four five six seven eight nine ten'.split(' ');

const CONTRACTIONS =
  `ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't
  he'd he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am might've mightn't mightn't've must've mustn't needn't
  not've o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've somebody'd've somebody'll somebody's
  someone'd someone'd've someone'll someone's something'd something'd've something'll that's there'd there'd've there're
  there's they'd they'd've they'll they're they've 'twas wasn't we'd've we've weren't what'll what're what's what've when's
  where'd where's where've who'd who'd've who'll who's who've why'll why're why's won't would've wouldn't wouldn't've y'all
  y'all'd've y'all'll you'd you'd've you'll you're you've`.split(/\s+/);

const missingOneApostrophe = (word: string): string[] =>
  Array.from(word.matchAll(/'/g), ({ index }) => word.slice(0, index) + word.slice(index + 1));

const REPLACEMENTS = new Map<string, string>([
  ...NUMBERS.map((word, value) => [word, String(value)] as const),
  ['none', '0'],
  ...['a', 'an', 'the'].map((article) => [article, ''] as const),
  ...CONTRACTIONS.flatMap((word) => missingOneApostrophe(word).map((typo) => [typo, word] as const)),
  // The original has this one the wrong way round.
  ["somebody'd", 'somebodyd'],
]);

export const trimmed = (text: string): string => text.replace(/[\n\t]/g, ' ').trim();

export function withoutPunctuation(text: string): string {
  const fates = new Map<string, string>();
  const isDeleted = (mark: string): boolean =>
    text.includes(`${mark} `) || text.includes(` ${mark}`) || /\p{Nd},\p{Nd}/u.test(text);
  let stops = 0;
  return text
    .replace(MARKS, (mark) => fates.get(mark) ?? fates.set(mark, isDeleted(mark) ? '' : ' ').get(mark)!)
    .replace(/\.(?!\p{Nd})/gu, (stop) => (stops++ < MOST_STOPS ? '' : stop));
}

export function plainWords(text: string): string {
  return text
    .toLowerCase()
    .split(/\s+/)
    .map((word) => REPLACEMENTS.get(word) ?? word)
    .filter(Boolean)
    .join(' ');
}

export const vqaNormalised = (text: string): string => plainWords(withoutPunctuation(trimmed(text)));

export const evalAiNormalised = (text: string): string =>
  vqaNormalised(text.toLowerCase().replace(/[,?]/g, '').replaceAll("'s", " 's"));
