/** Picks the GGUF file of a folder. The reader is loaded only if there is one. */
import type { Folder } from '../../data/files';
import { isGgufModel } from '../../data/references';
import { InputError } from '../../common/errors';
import { list } from '../../common/words';
import type { Assembly } from '../assembly';

export async function openGguf(folder: Folder): Promise<Assembly | undefined> {
  const { label, isOneFile } = folder;
  const names = isOneFile ? folder.names : folder.names.filter(isGgufModel).sort();
  const [name] = names;
  if (name === undefined) return undefined;
  if (names.length > 1) {
    // On the Hub, the revision follows the file's name.
    const example = folder.revision ? label.replace(/(?=@)|$/, () => `/${name}`) : `${label}/${name}`;
    throw new InputError(`${label}: it holds ${list([...names])}. Name the one to score, such as ${example}.`);
  }
  const file = await folder.file(name);
  if (!file) throw new InputError(`${label}: there is no such file. Check its name and the path to it.`);
  const { readGguf } = await import('./gguf');
  return readGguf(name, file);
}
