/** A checkpoint's Jinja chat template, with the special tokens that it may name. */
export interface ChatTemplate {
  source: string;
  /** Such as `bos_token`. */
  specialTokens: Record<string, string>;
}
