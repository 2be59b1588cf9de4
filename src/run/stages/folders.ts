/** Opens each model and adapter once, however many stages use it. */
import { once, type Folder, type Sources } from '../../data/files';
import { baseName, isGguf } from '../../data/references';
import { loneAdapterIn, openAdapter, type Adapter } from '../../models/adapters/adapter';
import { ADAPTER_CONFIG, hasModelWeights, holdsAdapter, isLocal } from '../../models/files';
import { openModel, type OpenedModel } from '../../models/open';
import { InputError } from '../../common/errors';
import type { Precision } from '../../requests/engine';
import { isSnapshotName } from '../../study/snapshots';
import { withRunFiles, withTokenizerOf } from '../../models/trainer/borrowed-files';

/** Each way of reading the folder is done once, and its result is kept. */
export interface OpenFolder {
  folder: Folder;
  /** Undefined unless the folder holds an adapter and no model. */
  loneAdapter(): Promise<{ base?: string } | undefined>;
  asAdapter(): Promise<Adapter>;
  /** `lender` is the folder to take the tokenizer from, if this one has none. */
  asModel(precision: Precision, lender?: Folder): Promise<OpenedModel>;
}

/** Open folders by their reference. */
export type FolderCache = Map<string, Promise<OpenFolder>>;

/** A trainer creates a checkpoint's folder before it fills it, and PEFT saves an adapter's config last. */
async function checkWritten(folder: Folder): Promise<void> {
  const { label, names } = folder;
  if (!isLocal(folder) || names.some((name) => name === ADAPTER_CONFIG || isGguf(name))) return;
  const isAdapter = holdsAdapter(folder) && !(await hasModelWeights(folder));
  if (!isAdapter && (!isSnapshotName(baseName(label)) || (await folder.file('config.json')))) return;
  throw new InputError(
    `${label}: it is half written, since there is no ${isAdapter ? ADAPTER_CONFIG : 'config.json'}. Copy or save it again.`,
    { isDamaged: true },
  );
}

async function openFolder(reference: string, sources: Sources): Promise<OpenFolder> {
  const folder = await withRunFiles(await sources.folder(reference));
  const open = (whole: Folder, precision: Precision): Promise<OpenedModel> =>
    checkWritten(whole).then(() => openModel(whole, precision));
  const models: Partial<Record<Precision, Promise<OpenedModel>>> = {};
  let first: Promise<OpenedModel> | undefined;
  return {
    folder,
    loneAdapter: once(() => loneAdapterIn(folder)),
    asAdapter: once(() => checkWritten(folder).then(() => openAdapter(folder))),
    async asModel(precision, lender) {
      if (lender) return open(withTokenizerOf(folder, lender), precision);
      // Only an export's files depend on the precision.
      const model = await (first ??= models[precision] = open(folder, precision));
      return 'tensors' in model ? model : (models[precision] ??= open(folder, precision));
    },
  };
}

/** A folder that fails is forgotten, so that it is read again once the user has mended it. */
export async function withFolder<T>(
  reference: string,
  { sources, folders }: { sources: Sources; folders: FolderCache },
  use: (opened: OpenFolder) => Promise<T>,
): Promise<T> {
  if (!folders.has(reference)) folders.set(reference, openFolder(reference, sources));
  try {
    return await use(await folders.get(reference)!);
  } catch (error) {
    folders.delete(reference);
    throw error;
  }
}
