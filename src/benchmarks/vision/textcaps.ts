import type { Benchmark } from '../benchmark';
import { captioning } from './captions';
import { filesOfId } from './records';
import { liteSource, lmmsSource, withImages } from './sources';

export const textCaps: Benchmark = {
  title: 'TextCaps',
  ...captioning,
  ...withImages({
    lite: liteSource('textcaps_val'),
    full: lmmsSource('TextCaps', { split: 'val', description: 'the validation split' }),
  }),
  imageFiles: filesOfId(),
  recognises: (row) => row.has('caption_str') || row.has('reference_strs'),
  read(row, task, isChat) {
    const example = captioning.read(row, task, isChat);
    // Its `image_path` is that of the authors' folders, not of the archive that they publish.
    return { ...example, image: row.firstOf('image', 'file_name', 'image_id') ?? example.image };
  },
};
