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
  download: {
    title: 'Downloaded models and data sets',
    cost: 'Once freed, they are downloaded again when a run needs them.',
  },
  responses: {
    title: 'Responses',
    cost: 'Once freed, a run computes them again. Results keep their own copies. Sizes are estimates.',
    warning: 'A run that needs these responses must compute them again.',
  },
  result: {
    title: 'Results',
    cost: 'Once freed, they are lost, unless you saved them as files.',
    warning: 'The result is lost, unless you saved it as a file.',
  },
  data: {
    title: 'Data files',
    cost: 'Once freed, a study that needs one asks you for it again.',
    warning: 'You need your own copy to run on it again.',
  },
  images: {
    title: 'Images and encodings',
    cost: 'Once freed, a report needs its images dropped again, and a run encodes them anew.',
  },
  offline: { title: 'Offline copies', cost: 'Once freed, they are fetched again when you are online.' },
};
