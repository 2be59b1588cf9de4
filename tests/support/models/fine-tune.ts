import { join } from 'node:path';
import { IS_WHOLE, SHARED } from '../paths';

const at = (name: string) => join(SHARED, 'data/fine-tunes', name);

export const FINE_TUNE = {
  folder: at('tickets'),
  capitals: at('capitals.jsonl'),
  tickets: at('tickets.eval.jsonl'),
  /** Enough for a verdict where every item changes. */
  limit: IS_WHOLE ? undefined : 7,
};
