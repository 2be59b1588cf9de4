/** The worker's calls about the draft. A change is stored, and answered with the draft's study as it then is. */
import type { DroppedFile } from '../data/drop';
import { isUrl } from '../data/references';
import { openFragment, studyFragment } from '../report/exports/links';
import type { ResultView } from '../report/view';
import { withKind, type Kind } from '../tasks/presets';
import { shareableStudy } from '../result/shareable';
import { messageOf } from '../common/errors';
import { isSame } from '../common/same';
import { dataReferences, folderReferences, type Study } from '../study/study';
import { routeDrop, type DropEffect, type DropTarget } from './drops/route';
import type { DraftSummary } from './stored-drafts';
import type { Results } from './results';
import type { Workspace } from './workspace';

function addressesIn(study: Study): string[] {
  const imageFolders = study.tasks.flatMap(({ images }) => images ?? []);
  return [...folderReferences(study), ...dataReferences(study), ...imageFolders].filter(isUrl);
}

export class Drafts {
  constructor(
    private readonly workspace: Workspace,
    private readonly results: Results,
  ) {}

  /** The page must ask again after a result is revised, since that changes the draft too. */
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

  openStudyOf(id: string): Promise<Study> {
    return this.changing(() => this.results.openStudyOf(id));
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

  async drop(dropped: DroppedFile[], target: DropTarget = 'draft'): Promise<DropEffect & { draft: Study }> {
    const { workspace } = this;
    let effect!: DropEffect;
    const draft = await this.changing(async () => {
      const underEdit = workspace.current;
      effect = await routeDrop(workspace, this.results, dropped, target).catch((error: unknown) => {
        // A refused drop leaves the study under edit in its place.
        workspace.switchTo(underEdit);
        return { notices: [messageOf(error)], keepsPage: true };
      });
    });
    return { ...effect, draft };
  }

  /** `locked` lists the addresses that the link holds without their key or password. */
  async link(): Promise<{ fragment: string; locked: string[] }> {
    const { draft } = this.workspace.state;
    const shared = shareableStudy(draft);
    const locked = addressesIn(shared).filter((address) => !addressesIn(draft).includes(address));
    return { fragment: await studyFragment(shared), locked };
  }

  /** A study is only unpacked. Nothing that it names is fetched, and the draft stays. */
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
