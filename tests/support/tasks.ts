import { fullRequests } from '../../src/benchmarks/prompts';
import { diskFiles, lessonsOnDisk } from '../../src/data/disk-node';
import { hubFolder } from '../../src/data/remote/hub';
import { combineSources } from '../../src/data/sources';
import { withDrawnFiles } from '../../src/playground/world/files';
import { itemsOf } from '../../src/tasks/tasks';
import { downloadFolders } from '../../src/store/downloads-node';
import { ROOT, scratch } from './paths';

export const lessonFiles = withDrawnFiles(lessonsOnDisk(`${ROOT}/public/lessons`));

/** Files on disk, and the Hub at `endpoint`. With none, the Hub is never asked. */
export function sourcesAt(endpoint?: string, downloads = downloadFolders(scratch(), scratch())) {
  const hub = { endpoint, isOffline: !endpoint, downloads };
  return combineSources(diskFiles(ROOT), lessonFiles, (reference) => hubFolder(reference, hub), downloads);
}

/** A task prepared, with each item's requests as the model gets them. */
export async function prepared(task: object, study: object = {}, sources = sourcesAt(), chat?: object) {
  const { items, preambles, provenance } = await itemsOf(
    { name: 't', ...task },
    { seed: 0, stages: [{ name: 'base' }], ...study },
    sources,
    chat,
  );
  return { provenance, preambles, items: items.map((item) => ({ ...item, requests: fullRequests(item, preambles) })) };
}
