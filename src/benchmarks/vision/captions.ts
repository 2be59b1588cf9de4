/** The caption benchmarks. Each reads all the layouts, since people convert their files from one to another. */
import { groupBy } from '../../common/groups';
import type { Row } from '../row';
import { cocoFiles, imageBenchmark, imageOf, lmmsSplits, textsIn, type ImageRecipe } from './vision';

function captionsIn(row: Row): string[] {
  const column = ['reference_strs', 'caption_str', 'sentences', 'captions'].find((name) => row.has(name));
  return textsIn(row, column ?? 'caption', 'raw');
}

const idOf = (row: Row): string | undefined => row.firstOf('image_id', 'cocoid', 'filename', 'image_name');

/** An item is an image, but most layouts give each of its captions a record. */
function byImage(rows: readonly Row[]): Row[] {
  const groups = groupBy(rows, (row) => idOf(row) ?? imageOf(row) ?? row);
  return Array.from(groups.values(), (group) => {
    const first = group[0]!;
    // TextCaps repeats all five captions in each record.
    if (group.length === 1 || first.has('reference_strs')) return first;
    return first.with({ id: undefined, reference_strs: group.flatMap(captionsIn) });
  });
}

const captioning: Omit<ImageRecipe, 'title'> = {
  layouts: [
    ['image', 'caption'],
    ['image_id', 'caption'],
    ['image', 'captions'],
    ['image_id', 'captions'],
    ['image_name', 'captions'],
    ['filename', 'caption'],
    ['file_name', 'caption'],
    ['filename', 'sentences'],
    ['image_id', 'caption_str'],
    ['image_id', 'reference_strs'],
  ],
  scorers: { cider_d: 'CIDEr-D' },
  regroup: byImage,
  prompt: 'Provide a one-sentence caption for the provided image.',
  maxTokens: 64,
  ask: (row) => ({ id: idOf(row), target: { kind: 'caption', captions: captionsIn(row) } }),
};

/** This one is for a user's own images with their captions, or for COCO's. */
export const caption = imageBenchmark({ ...captioning, title: 'Caption', filesOfId: cocoFiles });

/** The Hub's copy calls all 31,783 images "test", and does not say which are the usual 1,000. */
const caveat =
  'draws on all of Flickr30k, so most of its images are training images, which a stage tuned on Flickr30k has seen. ' +
  'For the usual 1,000 test images, give Karpathy\'s file as its "data".';
const description = 'the whole data set, which is not the standard test split';

export const flickr30k = imageBenchmark({
  ...captioning,
  title: 'Flickr30k',
  splits: lmmsSplits('flickr30k_test', 'flickr30k', 'test', { description, caveat }),
  recognises: (row) => !row.has('cocoid') && /^[1-9]\d+\.jpg$/.test(row.firstOf('filename', 'image_name') ?? ''),
});

export const textcaps = imageBenchmark({
  ...captioning,
  title: 'TextCaps',
  splits: lmmsSplits('textcaps_val', 'TextCaps', 'val'),
  recognises: (row) => row.has('caption_str') || row.has('reference_strs'),
  // Its `image_path` is a path in the authors' own folders, not in the archive that they publish.
  ask: (row, task) => ({ ...captioning.ask(row, task), image: row.firstOf('image', 'file_name', 'image_id') }),
});
