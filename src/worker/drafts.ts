/** What the page asks of its worker about the study under edit. */
import type { DroppedFile } from '../data/drop';
import { isUrl } from '../data/references';
import { openFragment, studyFragment } from '../report/exports/links';
import type { ResultView } from '../report/view';
import { withKind, type Kind } from '../tasks/presets';
import { shareableStudy } from '../result/shareable';
import { isSame } from '../common/same';
import { dataReferences, folderReferences, type Study } from '../study/study';
import { adopt } from './drops/adoption';
import { routeDrop, type DropEffect, type DropTarget } from './drops/route';
import type { DraftSummary } from './earlier-drafts';
import type { Results } from './results';
import type { Workspace } from './workspace';

export interface StudyLink {
  fragment: string;
  /** The addresses that lost a key or a password. */
  locked: string[];
}

export class Drafts {
  constructor(
    private readonly workspace: Workspace,
    private readonly results: Results,
  ) {}

  /** A correction of its result changes it too. */
  current(): Promise<Study> {
    return this.workspace.inTurn(async () => this.workspace.state.draft);
  }

  save(draft: Study): Promise<Study> {
    return this.changing(() => this.edit(draft));
  }

  changeKind(kind: Kind): Promise<Study> {
    return this.changing(() => {
      const { state } = this.workspace;
      if (!state.draft.transfer && !state.draft.setting) state.beforeKind = state.draft;
      this.edit(withKind(state.draft, kind, state.beforeKind));
    });
  }

  startOver(draft: Study): Promise<Study> {
    return this.changing(() => this.workspace.startOver(draft));
  }

  /** Makes the result's study the draft. */
  openStudyOf(id: string): Promise<Study> {
    return this.changing(() => adopt(this.workspace, this.results, id));
  }

  earlier(): Promise<DraftSummary[]> {
    return this.workspace.earlier.list();
  }

  reopen(key: string): Promise<Study> {
    return this.changing(async () => this.workspace.switchTo(await this.workspace.earlier.take(key)));
  }

  deleteEarlier(key: string): Promise<void> {
    return this.workspace.inTurn(() => this.workspace.earlier.delete(key));
  }

  drop(dropped: DroppedFile[], target: DropTarget = 'draft'): Promise<DropEffect & { draft: Study }> {
    const { workspace } = this;
    return workspace.inTurn(async () => {
      const effect = await routeDrop(workspace, this.results, dropped, target);
      await workspace.save();
      return { ...effect, draft: workspace.state.draft };
    });
  }

  async link(): Promise<StudyLink> {
    const { draft } = this.workspace.state;
    const shared = shareableStudy(draft);
    const addressesIn = (study: Study): string[] =>
      [
        ...folderReferences(study),
        ...dataReferences(study),
        ...study.tasks.flatMap(({ images }) => images ?? []),
      ].filter(isUrl);
    const locked = addressesIn(shared).filter((address) => !addressesIn(draft).includes(address));
    return { fragment: await studyFragment(shared), locked };
  }

  /** It only unpacks a study: nothing that the study names is looked at, and the draft stays. */
  async readLink(fragment: string): Promise<{ study: Study } | { view: ResultView }> {
    const held = await openFragment(fragment);
    return 'result' in held ? { view: await this.results.take(held.result) } : held;
  }

  private changing(change: () => unknown): Promise<Study> {
    return this.workspace.inTurn(async () => {
      await change();
      await this.workspace.save();
      return this.workspace.state.draft;
    });
  }

  private edit(draft: Study): void {
    const { state } = this.workspace;
    if (!isSame(draft, state.draft)) [state.resultId, state.unfinished, state.isImport] = [undefined, undefined, false];
    state.draft = draft;
  }
}
