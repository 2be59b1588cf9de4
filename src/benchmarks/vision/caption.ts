/** A user's own images with their captions, or COCO's. */
import type { Benchmark } from '../benchmark';
import { captioning } from './captions';
import { cocoFiles, filesOfId } from './records';
import { withImages } from './sources';

export const caption: Benchmark = {
  title: 'Caption',
  ...captioning,
  ...withImages({}),
  imageFiles: filesOfId(cocoFiles),
};
