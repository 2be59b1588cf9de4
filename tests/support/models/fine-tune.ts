import { join } from 'node:path';
import { SHARED } from '../paths';

const at = (name: string) => join(SHARED, 'data/fine-tunes', name);

export const FINE_TUNE = {
  folder: at('tickets'),
  tickets: at('tickets.eval.jsonl'),
  train: at('tickets.train.jsonl'),
  capitals: at('capitals.jsonl'),
};
