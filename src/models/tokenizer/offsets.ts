import type { Tokenizer } from './tokenizer';

/** Tokens that end inside a character are decoded together, up to this many at a time. */
const LONGEST_RUN = 64;

/** Where each token starts in `text`. The tokenizer gives no offsets, so they come from decoding. */
export function offsetsOf(tokenizer: Tokenizer, tokens: readonly number[], text: string): number[] {
  // A decoder strips the first token's space, so each piece is decoded after another token.
  const anchor = tokenizer.decode([tokenizer.prefix]).length;
  const decode = (piece: readonly number[]): string => tokenizer.decode([tokenizer.prefix, ...piece]).slice(anchor);

  // The first token may begin before the text: with SentencePiece's space, or with the end of the context.
  let position = Math.min(0, text.length - decode(tokens).length);
  let run: number[] = [];
  let wholeInRun = 0;
  return tokens.map((token) => {
    const offset = Math.max(0, Math.min(text.length, position + wholeInRun));
    run.push(token);
    const piece = decode(run);
    const whole = piece.replace(/\uFFFD+$/, '');
    if (whole === piece || run.length === LONGEST_RUN) [position, run, wholeInRun] = [position + piece.length, [], 0];
    else wholeInRun = Math.max(wholeInRun, whole.length);
    return offset;
  });
}
