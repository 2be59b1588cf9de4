/** A trainer often saves the tokenizer once, at the top of its folder or with the final model. Its snapshots borrow it. */
import type { Folder } from '../../data/files';
import { baseName } from '../../data/references';
import type { Adapter } from '../adapters/adapter';
import { ADAPTER_CONFIG, hasModelWeights, isLocal, type NamedFile } from '../files';
import { isFinalName, isSnapshotName } from '../../study/snapshots';

const CONFIG_FILES = ['config.json', 'generation_config.json'];
const TOKENIZER_FILES = ['tokenizer.json', 'tokenizer_config.json', 'special_tokens_map.json', 'chat_template.jinja'];
const PROCESSOR_FILES = ['processor_config.json', 'preprocessor_config.json', 'chat_template.json'];
export const BORROWED_FILES = [...TOKENIZER_FILES, ...PROCESSOR_FILES, ...CONFIG_FILES];

/** The folder, with those of `names` that it lacks taken from `lender`. */
function borrowing(folder: Folder, lender: Folder, names: readonly string[]): Folder {
  return {
    ...folder,
    file: async (name) => (await folder.file(name)) ?? (names.includes(name) ? lender.file(name) : undefined),
  };
}

export const withTokenizerOf = (folder: Folder, lender: Folder): Folder =>
  borrowing(folder, lender, [...TOKENIZER_FILES, ...(folder.names.includes(ADAPTER_CONFIG) ? [] : PROCESSOR_FILES)]);

export async function withRunFiles(own: Folder): Promise<Folder> {
  const top = isSnapshotName(baseName(own.label)) ? await own.beside?.('.') : undefined;
  if (!top) return own;
  // Accelerate's save_state writes the weights alone.
  const isBare = !own.names.includes('config.json') && (await hasModelWeights(own));
  const folder = isBare ? borrowing(own, top, CONFIG_FILES) : own;
  if (own.names.includes('tokenizer.json')) return folder;
  const finals = await Promise.all(top.names.filter(isFinalName).map((name) => own.beside!(name)));
  const lender = [top, ...finals].find((other) => other?.names.includes('tokenizer.json'));
  return lender ? withTokenizerOf(folder, lender) : folder;
}

/** Drops an adapter's borrowed text files if they equal its base's, so that borrowing does not change its fingerprint. */
export async function withoutRepeats(adapter: Adapter, folder: Folder, base: readonly NamedFile[]): Promise<Adapter> {
  const texts = adapter.files.filter(({ name }) => [...TOKENIZER_FILES, ...CONFIG_FILES].includes(name));
  const isOwn = adapter.text && (folder.names.includes('tokenizer.json') || !isLocal(folder));
  if (isOwn || texts.length === 0) return adapter;
  for (const { name, file } of texts) {
    const others = base.filter((entry) => entry.name === name).map((entry) => entry.file);
    if (others.length === 0 || others.some(({ size }) => size !== file.size)) return adapter;
    for (const other of others) {
      await other.remote?.download();
      if ((await other.sha256()) !== (await file.sha256())) return adapter;
    }
  }
  const files = adapter.files.filter((entry) => !texts.includes(entry));
  return { ...adapter, text: undefined, template: undefined, files };
}
