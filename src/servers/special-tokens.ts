/**
 * vLLM leaves special tokens out of a reply, and the marks of a thought may be among them. So it is asked to keep them
 * all, and they are taken out of the answer here, as a local engine does.
 */
import type { Api } from './api';
import { unlessRefused } from './client';

const KEEP = { skip_special_tokens: false, spaces_between_special_tokens: false };
/** Special tokens are written in angle or square brackets. */
const BRACKETED = /<[^\s<>]+>|\[[^\s[\]<>]+\]/g;

/** The fields that make a server keep special tokens. vLLM has refused them for Mistral's own tokenizers. */
export async function keepingFields(api: Api): Promise<object | undefined> {
  return api.software === 'vLLM' && (await unlessRefused(api.complete('a', 1, KEEP))) ? KEEP : undefined;
}

export class SpecialTokens {
  private readonly known = new Map<string, Promise<boolean | undefined>>();

  constructor(
    private readonly api: Api,
    readonly fields?: object,
  ) {}

  async removeFrom(text: string): Promise<string> {
    if (!this.fields) return text;
    const special = new Set<string>();
    for (const piece of new Set(text.match(BRACKETED))) {
      if (!this.known.has(piece)) this.known.set(piece, unlessRefused(this.isSpecial(piece)));
      if (await this.known.get(piece)) special.add(piece);
    }
    return text.replace(BRACKETED, (piece) => (special.has(piece) ? '' : piece));
  }

  /** No route lists the special tokens. But a reply that may hold only this token comes back empty if it is one. */
  private async isSpecial(piece: string): Promise<boolean> {
    const tokens = await this.api.tokenize(piece);
    return tokens.length === 1 && (await this.api.complete('a', 1, { allowed_token_ids: tokens })).text === '';
  }
}
