/**
 * The words of a caption as the COCO caption scorer sees them: Penn Treebank tokens in lower case, without most
 * punctuation. At each place, the rule that matches the most text wins.
 */

const LETTER = String.raw`[\p{L}\p{M}]`;
const ALNUM = String.raw`[\p{L}\p{M}\p{Nd}]`;
const CLITIC = String.raw`'(?:[smdSMD]|re|ve|ll|RE|VE|LL)`;
const WORD = String.raw`${LETTER}${ALNUM}*(?:[.!?]${LETTER}${ALNUM}*)*`;
const PART = String.raw`(?:[dDoOlL]'${ALNUM})?${ALNUM}+`;
const SLASHED = String.raw`[A-Za-z\d]+(?:-[A-Za-z]+){0,2}`;
const PATH = String.raw`[^\s"<>|()]+[^\s"<>|.!?(){},-]`;

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join('|')})`;

/** These keep their full stop in any letter case. */
const ABBREVIATION = anyOf(`
  jan feb mar apr jun jul aug sept? oct nov dec mon tues? wed thu thurs fri
  ala ariz calif colo conn ct dak fla ga ind kans? ky md mich minn mo mont neb nev okla penn tenn va vt wisc? wyo
  inc cos? corp ltd plc bros dept assn univ intl jr sr esq ph\\.d blvd rd bldg sq tel est ext etc al vs cf
  mrs? ms drs? profs? sens? reps? lt col gen gov adm rev maj sgt cpl pvt capt lieut hon pres ste? ave mt ft`);
/** These are words too, so they need a capital. */
const STATE = anyOf('Ark Del Ill La Mass Miss Ore Pa Tex Wash');
const BEFORE_NUMBER = anyOf('nos? figs? art ca pp op');
/** Before one of these, a lone letter's full stop ends a sentence. */
const OPENER = anyOf(`
  A About After An As At But He Her Here However If In It Last Many More Now Once One Other Our She Since So Some Such
  That The Their Then There These They This We What When While Yet You`);

/** Where a rule has a group, that is the token, and the rest is only looked at. */
const RULES = [
  ...[
    String.raw`(can)not|(gon|wan)na|(got)ta|(lem|gim)me`,
    String.raw`([a-z]*[a-mo-z])n't`,
    String.raw`n't|${CLITIC}(?![a-z])`,
    String.raw`'n'|'(?:n|em|till?|cause)\b|'[2-9]0s|'\d\d(?!\S)`,
    String.raw`${ABBREVIATION}\.`,
    String.raw`(${BEFORE_NUMBER}\.)\s?\d`,
    String.raw`https?://${PATH}`,
    String.raw`(?:www\.(?:[\w-]+\.)+[a-z]{2,4}|(?:[a-z]+\.)+(?:com|net|org|edu))(?:/${PATH})?`,
    String.raw`[a-z\d][^\s"<>|(){}@]*@(?:[^\s"<>|(){}.]+\.)*[^\s"<>|(){}.,;:]+`,
    String.raw`</?[a-z][\w:.-]*/?>`,
  ].map((source) => new RegExp(source, 'iuy')),
  ...[
    String.raw`(${WORD})${CLITIC}`,
    WORD,
    String.raw`${PART}(?:[-_‐‑]${PART})*`,
    String.raw`[A-Za-z\d][A-Za-z\d.,]*(?:-[A-Za-z\d]+)+`,
    String.raw`${SLASHED}(?:/${SLASHED}){1,2}`,
    String.raw`[-+]?(?:\d*(?:[.:,]\d+)+|\d+)`,
    String.raw`([A-Za-z])\.\s+${OPENER}(?!\S)`,
    String.raw`(?:[A-Za-z]\.)+|${STATE}\.`,
    String.raw`[A-HJ-XZn]'${LETTER}{2,}|${LETTER}+[aeiouyAEIOUY]'[aeiouA-Z]${LETTER}*`,
    String.raw`[A-Z]+(?:[&+][A-Z]+)+|[A-Z]*\$`,
    String.raw`@[A-Za-z_]\w*|#${LETTER}+`,
    String.raw`[-^=<>]_[-^=<>]|[:;=]-?[()DPp\]](?![A-Za-z\d])`,
    String.raw`[?!]+|\.{3,}|-+|\*+|_+|#+|@+|<<|>>`,
  ].map((source) => new RegExp(source, 'uy')),
];

const REWRITES = new Map(
  Object.entries({
    ...{ '(': '-lrb-', ')': '-rrb-', '[': '-lsb-', ']': '-rsb-', '{': '-lcb-', '}': '-rcb-' },
    ...{ '£': '#', '€': '$', '¢': 'cents', '¼': '1/4', '½': '1/2', '¾': '3/4', '⅓': '1/3', '⅔': '2/3' },
  }),
);
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ' };

/** The COCO scorer drops quotation marks, lone stops, dashes and ellipses, and cannot read emoji. */
const DROPPED = /^(?:[.?!,:;"'`‘“”«»‹›–—―…\p{C}\ufe0f\u{10000}-\u{10ffff}]|-{1,4}|\.{3,})$/u;

/** Most words of a caption match this, which spares trying every rule. */
const PLAIN_WORD = /(?!cannot|gonna|wanna|gotta|lemme|gimme)[a-z]+(?!\S)/iy;
/** Rules look this far ahead, so that endless text without a space takes linear time. */
const REACH = 256;

function tokenAt(text: string, start: number): string {
  PLAIN_WORD.lastIndex = start;
  const plain = PLAIN_WORD.exec(text);
  if (plain) return plain[0];
  const ahead = text.slice(start, start + REACH);
  let [token, longest] = [String.fromCodePoint(text.codePointAt(start)!), 0];
  for (const rule of RULES) {
    rule.lastIndex = 0;
    const match = rule.exec(ahead);
    if (match && match[0].length > longest) [token, longest] = [match.findLast(Boolean)!, match[0].length];
  }
  return token;
}

export function captionWords(caption: string): string[] {
  const text = caption
    .replaceAll('’', "'")
    .replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_, name: string) => ENTITIES[name]!);
  const words: string[] = [];
  const nextToken = /\S/g;
  for (let found; (found = nextToken.exec(text));) {
    const token = tokenAt(text, found.index);
    nextToken.lastIndex = found.index + token.length;
    if (DROPPED.test(token)) continue;
    words.push(REWRITES.get(token) ?? token.toLowerCase().replace(/[()]/, (bracket) => REWRITES.get(bracket)!));
  }
  return words;
}
