/** The page's copy of the draft, which is the study under edit, and the lists of earlier work. */
import { isSame } from '../../common/same';
import type { ResultSummary } from '../../store/database';
import { emptyStudy } from '../../study/edit';
import type { Study } from '../../study/study';
import type { DraftSummary } from '../../worker/stored-drafts';
import { attempt } from './messages.svelte';
import { api } from './worker.svelte';

class Draft {
  study = $state.raw(emptyStudy());
  readonly isEmpty = $derived(this.study.stages.length + this.study.tasks.length === 0);
  private changes = 0;

  /** Takes the study that the worker answers with, unless the user has changed the draft again since. */
  async follow(answer: Promise<Study>): Promise<void> {
    const turn = ++this.changes;
    const study = await answer;
    if (turn === this.changes && !isSame(study, this.study)) this.study = study;
    await earlier.refresh();
  }
}

class EarlierWork {
  results = $state.raw<ResultSummary[]>([]);
  /** The studies that were set aside for another. It is undefined until they are first listed. */
  studies = $state.raw<DraftSummary[]>();
  /** The study that this tab set aside last. */
  latest = $state.raw<DraftSummary>();

  /** A list that cannot be read stays as it was. */
  async refresh(): Promise<void> {
    const listing = api.results.list().catch(() => this.results);
    const studies = await api.drafts.earlier().catch(() => this.studies ?? []);
    this.results = await listing;
    const added = studies.find(({ key }) => this.studies?.every((known) => known.key !== key));
    this.latest = added ?? studies.find(({ key }) => key === this.latest?.key);
    this.studies = studies;
  }

  delete(entry: ResultSummary | DraftSummary): Promise<void> {
    const deleting = 'id' in entry ? api.results.delete(entry.id) : api.drafts.deleteEarlier(entry.key);
    return attempt(() => deleting.then(() => this.refresh()));
  }
}

export const draft = new Draft();
export const earlier = new EarlierWork();
