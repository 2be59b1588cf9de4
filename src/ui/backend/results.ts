/** What the page asks of its worker about results: the earlier ones, and the one on show. */
import { blobFile } from '../../data/files';
import { shortHash } from '../../hash';
import type { TextExport } from '../../interchange/exports/files';
import { importFiles } from '../../interchange/imports/files';
import { reread } from '../../interchange/imports/tables';
import { matrixFragment } from '../../interchange/links';
import type { ResultView } from '../../interchange/view';
import { cutWithId } from '../../lessons/cuts';
import type { ItemPage, ItemQuery } from '../../run/items/browse';
import { isScoredElsewhere, type Result } from '../../run/result';
import type { Revision } from '../../run/revision';
import { scorerVariants, type Variants } from '../../run/variants';
import { listResults, type ResultSummary } from '../../store/database';
import { forgetResult, keepResult, storedResult } from './archive';
import type { Lessons } from './lessons';
import type { Means } from './page-run';
import { Shown } from './shown';

export class Results {
  private shown?: Shown;
  private revisedRecording?: Shown;

  /** `onUnstored` is told of a result that is shown although it could not be stored. */
  constructor(
    private readonly means: Pick<Means, 'database' | 'workspace' | 'pictures'>,
    private readonly lessons: Lessons,
    private readonly onUnstored: () => void,
  ) {}

  list(): Promise<ResultSummary[]> {
    return listResults(this.means.database);
  }

  async view(id: string): Promise<ResultView> {
    return (await this.open(id)).view;
  }

  async whole(id: string): Promise<Result> {
    return (await this.open(id)).result;
  }

  /** Under an id of its own, so that it never replaces a result that was made here. `file` spares writing it out again. */
  async take(result: Result, file?: Blob): Promise<ResultView> {
    const { study, provenance, totals, savedAt } = result;
    const id = await shortHash([study, provenance, totals, !isScoredElsewhere(provenance) && savedAt]);
    const { view } = (this.shown = new Shown(id, result));
    await keepResult(this.means.database, view, result, isScoredElsewhere(provenance) ? undefined : file).catch(
      this.onUnstored,
    );
    return view;
  }

  async paste(text: string): Promise<ResultView> {
    return this.take(await importFiles([blobFile('Pasted matrix', new Blob([text]))]));
  }

  async revise(id: string, revision: Revision): Promise<ResultView> {
    const shown = (this.shown = new Shown(id, reread(await this.whole(id), revision)));
    if (cutWithId(id)) this.revisedRecording = shown;
    else await keepResult(this.means.database, shown.view, shown.result).catch(this.onUnstored);
    return shown.view;
  }

  /** A recording's revision lasts until the lesson shows something else. */
  forgetRevision(): void {
    if (this.shown === this.revisedRecording) this.shown = undefined;
  }

  /** For when what is stored may change. A recording stays as it is. */
  forgetShown(): void {
    if (this.shown && !cutWithId(this.shown.view.id)) this.shown = undefined;
  }

  async browse(id: string, query: ItemQuery): Promise<ItemPage> {
    return (await this.open(id)).browse(query);
  }

  async variants(id: string): Promise<Variants[]> {
    return scorerVariants(await this.whole(id));
  }

  async exportFile(id: string, name: TextExport): Promise<Blob> {
    return (await this.open(id)).file(name);
  }

  async fragmentOf(id: string): Promise<string> {
    return matrixFragment((await this.view(id)).report);
  }

  async picture({ name, hash }: { name: string; hash?: string }): Promise<Blob | undefined> {
    const { pictures, workspace } = this.means;
    const kept = hash === undefined ? undefined : await pictures.get(hash);
    return kept ?? (await this.lessons.image(name, this.shown?.result.study)) ?? workspace.images.findById(name);
  }

  async delete(id: string): Promise<void> {
    const { database, workspace } = this.means;
    // First, since a full store takes no write.
    await forgetResult(database, id);
    if (this.shown?.view.id === id) this.shown = undefined;
    if (workspace.state.unfinished?.id === id) await workspace.save({ unfinished: undefined });
  }

  private async open(id: string): Promise<Shown> {
    if (this.shown?.view.id === id) return this.shown;
    const result = (await this.lessons.recorded(id)) ?? (await storedResult(this.means.database, id));
    return (this.shown = new Shown(id, result));
  }
}
