/** The result that is showing. The worker keeps it, so that browsing and exporting do not read it again. */
import { TEXT_EXPORTS, type TextExport } from '../report/exports/files';
import { viewOf, type ResultView } from '../report/view';
import type { ItemScore } from '../metrics/cell';
import { browseItems, type ItemPage, type ItemQuery } from '../result/items/browse';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { shareable } from '../result/shareable';

export class Shown {
  /** The page shows and exports only this copy, which holds no keys and none of the user's folder names. */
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
