/** A GGUF file only names the rule by which its BPE tokenizer cuts a text into words. These are the rules, as tokenizer.json has them. */

export interface PreTokenizer {
  steps: object[];
  normalizer?: object;
  /** A word that is a token is taken whole, whatever the merges would make of it. */
  ignoresMerges?: boolean;
  /** It holds where the file does not say. */
  addsBos?: boolean;
}

const byteLevel = (cutsWords: boolean): object => ({
  type: 'ByteLevel',
  add_prefix_space: false,
  trim_offsets: true,
  use_regex: cutsWords,
});

const cutting = (...alternatives: string[]): object[] => [
  { type: 'Split', pattern: { Regex: alternatives.join('|') }, behavior: 'Isolated', invert: false },
  byteLevel(false),
];

const CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
const LEAD = String.raw`[^\r\n\p{L}\p{N}]?`;
const [UPPER, LOWER] = [String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`];
const [DIGIT, DIGITS] = [String.raw`\p{N}`, String.raw`\p{N}{1,3}`];
const SIGNS = String.raw` ?[^\s\p{L}\p{N}]+`;
const SPACES = String.raw`\s*[\r\n]+|\s+(?!\S)|\s+`;

const byLetters = (number: string): object[] =>
  cutting(CONTRACTION, String.raw`${LEAD}\p{L}+`, number, String.raw`${SIGNS}[\r\n]*`, SPACES);

function byCase(number: string, ending = ''): object[] {
  const words = [`${LEAD}${UPPER}*${LOWER}+${ending}`, `${LEAD}${UPPER}+${LOWER}*${ending}`];
  return cutting(...words, number, String.raw`${SIGNS}[\r\n/]*`, SPACES);
}

const RULES: [names: string[], rule: PreTokenizer][] = [
  [['llama-bpe', 'llama3', 'llama-v3'], { steps: byLetters(DIGITS), ignoresMerges: true, addsBos: true }],
  [['dbrx', 'smaug-bpe'], { steps: byLetters(DIGITS) }],
  [['qwen2', 'deepseek-r1-qwen'], { steps: byLetters(DIGIT), normalizer: { type: 'NFC' } }],
  [['smollm', 'starcoder', 'refact'], { steps: [{ type: 'Digits', individual_digits: true }, byteLevel(true)] }],
  [['gpt-2'], { steps: [byteLevel(true)] }],
  [['tekken'], { steps: byCase(DIGIT), ignoresMerges: true, addsBos: true }],
  [['gpt-4o'], { steps: byCase(DIGITS, `${CONTRACTION}?`) }],
];

/** By `tokenizer.ggml.pre`. */
export const PRE_TOKENIZERS = new Map(RULES.flatMap(([names, rule]) => names.map((name) => [name, rule])));
