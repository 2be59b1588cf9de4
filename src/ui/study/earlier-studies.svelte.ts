/** The studies that gave way to another. */
import type { DraftSummary } from '../../worker/earlier-drafts';
import type { Workbench } from '../workbench.svelte';

export class EarlierStudies {
  all = $state.raw<DraftSummary[]>([]);
  /** The one that this tab set aside last. */
  latest = $state.raw<DraftSummary>();
  private isListed = false;

  constructor(private readonly bench: Pick<Workbench, 'backend' | 'attempt'>) {}

  /** Where the list cannot be read, it stays as it was. */
  async refresh(): Promise<void> {
    const all = await this.bench.backend.drafts.earlier().catch(() => this.all);
    const isNew = ({ key }: DraftSummary): boolean => this.isListed && !this.all.some((known) => known.key === key);
    this.latest = all.find(isNew) ?? all.find(({ key }) => key === this.latest?.key);
    [this.all, this.isListed] = [all, true];
  }

  delete(key: string): Promise<void> {
    return this.bench.attempt(() => this.bench.backend.drafts.deleteEarlier(key).then(() => this.refresh()));
  }
}
