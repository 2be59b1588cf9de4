/** The result on show, kept in the worker so that browsing and exporting never read it again. */
import { TEXT_EXPORTS, type TextExport } from '../report/exports/files';
import { viewOf, type ResultView } from '../report/view';
import type { ItemScore } from '../metrics/cell';
import { browseItems, type ItemPage, type ItemQuery } from '../result/items/browse';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { shareable } from '../result/shareable';

export class Shown {
  /** All that the page shows and exports is made of this, so that none of it holds a key or the user's folders. */
  readonly shared: Result;
  readonly view: ResultView;
  private scores?: (ItemScore | null)[][][];

  constructor(
    id: string,
    readonly result: Result,
  ) {
    this.shared = shareable(result);
    this.view = viewOf(id, this.shared);
  }

  browse(query: ItemQuery): ItemPage {
    const ofTask = (this.scores ??= itemScores(this.result)).map((row) => row[query.task]!);
    return browseItems(this.result, ofTask, query);
  }

  file(name: TextExport): Blob {
    return new Blob([TEXT_EXPORTS[name](this.shared, this.view.report)]);
  }
}
