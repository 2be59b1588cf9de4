/** What the components ask about the result that is showing. */
import type { TextExport } from '../../report/exports/files';
import type { ItemPage, ItemQuery } from '../../result/items/browse';
import type { LostWord } from '../../result/items/words';
import type { Revision } from '../../result/revision';
import type { Variants } from '../../result/variants';
import { titleOf } from '../../study/study';
import { saveFile } from '../files';
import { linkTo } from './address';
import { attempt } from './messages.svelte';
import { page } from './page.svelte';
import { api } from './worker.svelte';

export const browse = (query: ItemQuery): Promise<ItemPage> => api.results.browse(page.view!.id, query);

export const lostWords = (query: ItemQuery): Promise<LostWord[]> => api.results.lostWords(page.view!.id, query);

export const scorerVariants = (): Promise<Variants[]> => api.results.variants(page.view!.id);

export const itemImage = (name: string, hash?: string): Promise<Blob | undefined> =>
  api.results.picture(page.view!.id, { name, hash });

export const matrixLink = async (): Promise<string> => linkTo(await api.results.fragmentOf(page.view!.id));

export function revise(revision: Revision): Promise<void> {
  return attempt(async () => {
    const view = await api.results.revise(page.view!.id, revision);
    if (view.id === page.view?.id) page.show({ kind: 'result', view, lesson: page.lesson });
  });
}

export function saveExport(name: TextExport): Promise<void> {
  const { id, report } = page.view!;
  return attempt(async () => saveFile(await api.results.exportFile(id, name), titleOf(report.study), name));
}
