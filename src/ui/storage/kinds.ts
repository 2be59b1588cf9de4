/** The storage panel's groups, with what it costs to free an item of each. */
import type { StoredKind } from '../../store/inventory';

export type Kind = StoredKind | 'offline';

export interface KindWords {
  title: string;
  cost: string;
  /** Where freeing loses more than a download, the user is asked first. */
  warning?: string;
}

export const KINDS: Record<Kind, KindWords> = {
  download: { title: 'Downloaded models and data sets', cost: 'They are downloaded again when a run needs them.' },
  responses: {
    title: 'Responses',
    cost: 'A run computes them again. Results have their own copies. The sizes are estimates.',
    warning: 'A run that needs these responses must compute them again.',
  },
  result: {
    title: 'Results',
    cost: 'They are lost, unless you saved them as files. A run makes one again from the responses.',
    warning: 'The result is lost, unless you saved it as a file.',
  },
  data: {
    title: 'Data files',
    cost: 'A study that names a dropped one asks you for it again.',
    warning: 'You need your own copy to run on it again.',
  },
  images: {
    title: 'Images and encodings',
    cost: 'A report shows no image until its folder is dropped again. Encodings are computed again.',
  },
  offline: { title: 'Offline copies', cost: 'They are fetched again when you are online.' },
};
