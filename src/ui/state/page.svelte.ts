/** Which page is showing. */
import type { ResultView } from '../../report/view';
import type { Study } from '../../study/study';
import { setResultInAddress } from './address';
import type { Lesson } from './lesson.svelte';
import type { Playing } from './playground.svelte';
import type { Repairing } from './repair.svelte';
import { api } from './worker.svelte';

export type Content =
  | { kind: 'home' | 'study' | 'storage' | 'device'; view?: never; lesson?: never }
  | { kind: 'link'; study: Study; view?: never; lesson?: never }
  | { kind: 'repair'; repair: Repairing; back: string; view?: never; lesson?: never }
  | { kind: 'playground'; playground: Playing; view?: never; lesson?: never }
  | { kind: 'result'; view: ResultView; lesson?: Lesson };

class Page {
  content = $state.raw<Content>({ kind: 'study' });
  readonly view = $derived(this.content.view);
  /** In a lesson, the result is a cut of the lesson's recorded run. */
  readonly lesson = $derived(this.content.lesson);
  readonly repair = $derived(this.content.kind === 'repair' ? this.content.repair : undefined);

  show(content: Content): void {
    if (content.lesson !== this.lesson) this.lesson?.stop();
    this.content = content;
  }

  /** Shows the result, or the study page without one, and sets the address to match. */
  goTo(view: ResultView | undefined): void {
    this.show(view ? { kind: 'result', view } : { kind: 'study' });
    setResultInAddress(view?.id);
  }

  showCut(lesson: Lesson, cut: string): void {
    void api.results.forgetRevision();
    this.show({ kind: 'result', view: lesson.walk.cuts[cut]!.view, lesson });
  }
}

export const page = new Page();
