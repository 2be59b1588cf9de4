/** The field's terms, each with what it means to a newcomer. */

/** The keys are patterns. Where two fit the same text, the earlier one counts. */
const GLOSSARY: Record<string, string> = {
  Aₜ: 'Average performance: the mean score, at this stage, on all tasks that were learned so far.',
  Fₜ: 'Forgetting: how many points the older tasks stand below their best scores, on average.',
  '[Nn]oise floor|noise(?= ≤)':
    'How high chance alone could lift Fₜ if nothing had been forgotten. An Fₜ below it shows nothing.',
  '[Cc]learly': 'By more than chance would explain, as a statistical test of the change shows.',
  noise: 'The wobble in a score that comes from testing these items and not others.',
  '95% intervals?|error bars':
    'The range in which the score would probably lie if there were endlessly many such items.',
  '[Pp]erplexity':
    'How surprised the model is by a text. At 20, it is as unsure as if it chose each token from 20. Lower is better.',
  'bits per byte':
    'How surprised the model is by a text, in a unit that does not depend on its tokenizer. Lower is better.',
  CIDEr:
    'A score for captions: how many of their phrases the reference captions share. It starts at 0 and can pass 100.',
  'zero-shot': 'The model before any of this training.',
  '[Ll]enient(?: score)?': 'The score if a right answer counts in any form, such as inside a longer sentence.',
  'wrong form': 'The right answer is there, but written in a way that the scorer does not accept.',
  'at chance': 'Guessing at random could score this much.',
  '[Ll]og-likelihood|log p': 'How likely the model finds a text, as a logarithm. Nearer to 0 is likelier.',
  nats: 'The unit of loss. One nat more makes a text about 2.7 times less likely.',
  'reply loss': 'How surprised the model is by the right reply, for each token. Lower is better.',
  '[Dd]rift': 'How far the model has moved from the base, seen in how unlikely it now finds the base’s own replies.',
  'everyday abilities':
    'A built-in suite of things that a chat model should keep, such as facts, sums and following a format.',
  'first token':
    'The first piece of a text. Nothing before it says what will follow, so it mostly shows which language the model expects.',
  '[Hh]eld-out': 'Kept out of training, so that the model cannot have learned it by heart.',
  '[Ss]hots': 'Solved examples that are put before each question.',
  q8: 'The weights were rounded to 8 bits, which saves memory and hardly moves a score.',
  q4: 'The weights were rounded to 4 bits, which saves most memory and can move a score.',
  f32: 'The weights were used as they are, with no rounding.',
  '[Qq]uantization': 'Rounding a model’s weights to fewer bits, to save memory and time.',
  SLERP:
    'A way to merge two models that follows the arc between their weights, where a linear merge follows the straight line.',
  stages: 'A stage is the model as it was saved at one point of its training.',
  base: 'The model that the training began with.',
};

const MEANINGS = Object.values(GLOSSARY);
const PATTERNS = Object.keys(GLOSSARY).map((pattern) => `(${pattern})`);
/** A name in quotes is the user's own, whatever words it has. */
const TERM = new RegExp(`"[^"]*"|“[^”]*”|(?<![\\p{L}\\d-])(?:${PATTERNS.join('|')})(?![\\p{L}\\d-])`, 'gu');

export interface Piece {
  text: string;
  meaning?: string;
}

/** Cuts a text into pieces. The first mention of each term is a piece with a meaning. */
export function withTerms(text: string): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const { 0: term, index, ...groups } of text.matchAll(TERM)) {
    const meaning = MEANINGS.find((_, entry) => groups[entry + 1] !== undefined);
    if (!meaning || pieces.some((piece) => piece.meaning === meaning)) continue;
    pieces.push({ text: text.slice(end, index) }, { text: term, meaning });
    end = index + term.length;
  }
  return [...pieces, { text: text.slice(end) }];
}
