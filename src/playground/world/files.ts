/** The playground's test sets and their images are computed when they are asked for, so none of them is shipped. */
import { Memo } from '../../common/memo';
import type { SourceFile } from '../../data/files';
import { lessonPath } from '../../data/references';
import type { LocalFiles } from '../../data/sources';

const FOLDER = 'playground/';

export function withDrawnFiles(lessons: LocalFiles): LocalFiles {
  const drawn = new Memo<SourceFile | undefined>(Infinity);
  return {
    ...lessons,
    file(reference) {
      const path = lessonPath(reference);
      if (!path?.startsWith(FOLDER)) return lessons.file(reference);
      return drawn.get(reference, async () =>
        (await import('./drawn-file')).drawnFile(reference, path.slice(FOLDER.length)),
      );
    },
  };
}
