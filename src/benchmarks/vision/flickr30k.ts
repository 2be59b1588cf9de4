/** The Hub's copy calls all 31,783 images "test", and does not say which are the usual 1,000. */
import type { Benchmark } from '../benchmark';
import { captioning } from './captions';
import { filesOfId } from './records';
import { liteSource, lmmsSource, withImages } from './sources';

const caveat =
  'draws on all of Flickr30k, so most of its images are training images, which a stage tuned on Flickr30k has seen. ' +
  'For the usual 1,000 test images, give Karpathy\'s file as its "data".';

export const flickr30k: Benchmark = {
  title: 'Flickr30k',
  ...captioning,
  ...withImages({
    lite: { ...liteSource('flickr30k_test'), caveat },
    full: lmmsSource('flickr30k', {
      split: 'test',
      description: 'the whole data set, which is not the standard test split',
      caveat,
    }),
  }),
  imageFiles: filesOfId(),
  recognises: (row) => !row.has('cocoid') && /^[1-9]\d+\.jpg$/.test(row.firstOf('filename', 'image_name') ?? ''),
};
