/**
 * Gives the page what follows from the lessons' files: their listing, and each lesson's walk with its reports. Made at
 * each build, they cannot go stale, and a visitor sees a report without fetching the responses behind it.
 */
import { runnerImport, type Plugin } from 'vite';
import { lessonPins } from './site-plugin.ts';

const PREFIX = 'virtual:lesson-';
/** A chunk is named after what follows the slash. Some hosts drop a file whose name starts with an underscore. */
const RESOLVED = '\0virtual/lesson-';

interface Preparer {
  prepared(name: string, root: string): Promise<unknown>;
}

export function lessons(): Plugin {
  let preparer: Promise<{ module: Preparer }> | undefined;
  return {
    name: 'lessons',
    resolveId: (id) => (id.startsWith(PREFIX) ? id.replace(PREFIX, RESOLVED) : undefined),
    async load(id): Promise<string | undefined> {
      if (!id.startsWith(RESOLVED)) return undefined;
      const name = id.slice(RESOLVED.length);
      // A first visit does without it.
      if (name === 'listing') return `export default async () => (await import('${PREFIX}files')).default;`;
      const { module } = await (preparer ??= runnerImport<Preparer>('/src/lessons/prepare-node.ts'));
      const prepared = await module.prepared(name, 'public/lessons');
      const value = name === 'files' ? { folders: prepared, pins: lessonPins() } : prepared;
      return `export default JSON.parse(${JSON.stringify(JSON.stringify(value))});`;
    },
  };
}
