/** The earlier results, and what can be asked of the one on show. */
import type { TextExport } from '../../report/exports/files';
import type { ItemPage, ItemQuery } from '../../result/items/browse';
import type { Revision } from '../../result/revision';
import type { Variants } from '../../result/variants';
import type { ResultSummary } from '../../store/database';
import { titleOf } from '../../study/study';
import { linkTo } from '../address';
import { saveFile } from '../files';
import type { Workbench } from '../workbench.svelte';

export class Results {
  earlier = $state.raw<ResultSummary[]>([]);

  constructor(private readonly bench: Pick<Workbench, 'backend' | 'view' | 'attempt'>) {}

  /** Where the list cannot be read, it stays as it was. */
  async refresh(): Promise<void> {
    this.earlier = await this.bench.backend.results.list().catch(() => this.earlier);
  }

  delete(id: string): Promise<void> {
    return this.bench.attempt(() => this.bench.backend.results.delete(id).then(() => this.refresh()));
  }

  revise(revision: Revision): Promise<void> {
    const { bench } = this;
    return bench.attempt(async () => void (bench.view = await bench.backend.results.revise(this.id, revision)));
  }

  browse(query: ItemQuery): Promise<ItemPage> {
    return this.bench.backend.results.browse(this.id, query);
  }

  variants(): Promise<Variants[]> {
    return this.bench.backend.results.variants(this.id);
  }

  picture(image: { name: string; hash?: string }): Promise<Blob | undefined> {
    return this.bench.backend.results.picture(image);
  }

  async link(): Promise<string> {
    return linkTo(await this.bench.backend.results.fragmentOf(this.id));
  }

  saveExport(name: TextExport): Promise<void> {
    const { backend, view } = this.bench;
    const title = titleOf(view!.report.study);
    return this.bench.attempt(async () => saveFile(await backend.results.exportFile(this.id, name), title, name));
  }

  private get id(): string {
    return this.bench.view!.id;
  }
}
