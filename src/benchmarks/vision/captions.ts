/** What the caption benchmarks share. Each reads all the layouts, since scorers convert between them freely. */
import { groupBy } from '../../common/groups';
import type { Benchmark } from '../benchmark';
import type { Row } from '../row';
import { imageExample } from './asking';
import { imageOf, textsIn } from './records';

const PROMPT = 'Provide a one-sentence caption for the provided image.';

function captionsIn(row: Row): string[] {
  const column = ['reference_strs', 'caption_str', 'sentences', 'captions'].find((name) => row.has(name));
  return textsIn(row, column ?? 'caption', 'raw');
}

const idOf = (row: Row): string | undefined => row.firstOf('image_id', 'cocoid', 'filename', 'image_name');

/** An item is an image, and most layouts give each of its captions a record. */
function byImage(rows: readonly Row[]): Row[] {
  const groups = groupBy(rows, (row) => idOf(row) ?? imageOf(row) ?? row);
  return Array.from(groups.values(), (group) => {
    const first = group[0]!;
    // TextCaps repeats all five captions in each record.
    if (group.length === 1 || first.has('reference_strs')) return first;
    return first.with({ id: undefined, reference_strs: group.flatMap(captionsIn) });
  });
}

export const captioning: Pick<Benchmark, 'layouts' | 'scorers' | 'regroup' | 'read'> = {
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
  read: (row, task, isChat) =>
    imageExample(
      {
        id: idOf(row),
        image: imageOf(row),
        prompt: PROMPT,
        maxTokens: 64,
        target: { kind: 'caption', captions: captionsIn(row) },
      },
      task,
      isChat,
    ),
};
