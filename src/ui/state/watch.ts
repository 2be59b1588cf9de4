/** Shows the result of `ebbline run --watch` as it grows. */
import { messages } from './messages.svelte';
import { page } from './page.svelte';
import { run } from './run.svelte';
import { api } from './worker.svelte';

const PAUSE_MS = 2000;

/** It ends at once unless the server is watching a trainer, and later when the server is gone. */
export async function followWatch(): Promise<void> {
  let version = -1;
  for (;;) {
    const update = await api.watched(version).catch(() => undefined);
    if (!update) return;
    const { view, title } = update;
    if (version < 0 && !view) messages.texts = [`The first checkpoint of ${title} will show here once it is scored.`];
    // Only the first result takes the visitor away from another page.
    if (view && !run.isBusy && (version <= 0 || page.view?.id === view.id)) {
      messages.texts = [];
      page.goTo(view);
    }
    ({ version } = update);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}
