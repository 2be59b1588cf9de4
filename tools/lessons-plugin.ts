/**
 * Gives the page what follows from the lessons' files: their listing, and each lesson's walk with its reports. Made at
 * each build, they cannot go stale, and a visitor sees a report without fetching the responses behind it.
 */
import { runnerImport, type Plugin } from 'vite';

const PREFIX = 'virtual:lesson-';

interface Preparer {
  prepared(name: string, root: string): Promise<unknown>;
}

export function lessons(): Plugin {
  let preparer: Promise<{ module: Preparer }> | undefined;
  return {
    name: 'lessons',
    resolveId: (id) => (id.startsWith(PREFIX) ? `\0${id}` : undefined),
    async load(id): Promise<string | undefined> {
      if (!id.startsWith(`\0${PREFIX}`)) return undefined;
      const { module } = await (preparer ??= runnerImport<Preparer>('/src/lessons/prepare-node.ts'));
      const value = await module.prepared(id.slice(1 + PREFIX.length), 'public/lessons');
      return `export default JSON.parse(${JSON.stringify(JSON.stringify(value))});`;
    },
  };
}
