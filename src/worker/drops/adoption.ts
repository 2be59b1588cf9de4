/** Makes a result's study the draft, with those of its files that are still at hand. */
import { isUrl } from '../../data/references';
import { isSame } from '../../common/same';
import { dataReferences } from '../../study/study';
import type { Results } from '../results';
import { imagesKey, stampsOf } from '../stamps';
import type { Workspace } from '../workspace';

export async function adopt(workspace: Workspace, results: Results, id: string): Promise<void> {
  const [result, files] = [await results.whole(id), await results.filesOf(id)];
  const { study } = result;
  const { atHand } = workspace;
  const own = atHand.find(({ state }) => state.resultId === id && isSame(state.draft, study));
  const expected = stampsOf(result);
  // What was run is known by its content, so served files that differ will show.
  const { data, ...known } = files ?? { usesServedFiles: true, data: new Map<string, string>() };
  if (own) workspace.switchTo(own);
  else workspace.startOver(study);
  const state = Object.assign(workspace.state, own ? {} : known, { expected, resultId: id });
  await workspace.bindByContent(atHand.flatMap(({ folders }) => [...folders.values()]));
  for (const reference of dataReferences(study)) {
    // An address that this page has read itself is read anew. A shared one may lack its key.
    const isFetched = isUrl(reference) && files && !data.has(reference);
    const hash = expected.get(reference)?.[0]?.sha256 ?? data.get(reference);
    if (hash && !isFetched && !workspace.isServed(reference) && (await workspace.hasDataSet(hash)))
      state.data.set(reference, hash);
  }
  for (const table of dataReferences(study).filter((reference) => expected.has(imagesKey(reference)))) {
    for (const { images } of atHand) {
      const theirs = images.ofTable(table);
      if (!(await theirs.holds(expected.get(imagesKey(table))!))) continue;
      workspace.images.forgetOf(table);
      workspace.images.add(theirs, table);
      break;
    }
  }
}
