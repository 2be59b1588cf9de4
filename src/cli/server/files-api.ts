/** The server's side of `data/served.ts`. The page may read Hub models, benchmark data and the study's files, no more. */
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { DATASET_FILE } from '../../data/datasets';
import type { Folder, SourceFile, Sources } from '../../data/files';
import {
  baseName,
  datasetAddresses,
  datasetReference,
  hubReference,
  isGguf,
  isUrl,
  type HubReference,
} from '../../data/references';
import type { DownloadEvent, ServedFault, ServedFile, ServedFolder, Watched } from '../../data/served';
import { isImageFile } from '../../data/tables/formats';
import { loneAdapterIn } from '../../models/adapters/adapter';
import { ADAPTER_CONFIG } from '../../models/files';
import { InputError, isInputError, messageOf } from '../../common/errors';
import { BORROWED_FILES } from '../../models/trainer/borrowed-files';
import { TRAINER_STATE } from '../../models/trainer/same-run';
import { namedImages } from '../../tasks/images';
import type { FolderNote } from '../../models/trainer/trainer-folder';
import { isFinalName, isSnapshotName } from '../../study/snapshots';
import { dataReferences, folderReferences, type Study } from '../../study/study';

/** A trainer's folder also holds logs and optimizer states, which the page has no use for. */
const CHECKPOINT_FILES = [
  /^(config|generation_config|adapter_config|(pre)?processor_config|chat_template|model\.safetensors\.index)\.json$/,
  /^(tokenizer|tokenizer_config|special_tokens_map)\.json$|^chat_template\.jinja$/,
  /^[^\\/]+\.safetensors$/,
  /^(adapter_model|non_lora_\w+|pytorch_model(-\d+-of-\d+)?)\.bin$|^pytorch_model\.bin\.index\.json$/,
  /^(onnx\/)?\w+\.onnx(_data(_\d+)?|\.data)?$/,
];

const BENCHMARK_DATASETS = new Set(
  Object.values(BENCHMARKS).flatMap(({ sources, splits }) =>
    Object.values({ ...sources, ...splits })
      .flatMap((source) => (source.imageTable ? [source, source.imageTable] : source))
      .flatMap(({ repository, formerly }) => [repository, formerly ?? repository].flatMap(datasetAddresses)),
  ),
);

export interface ServerFiles {
  study?: Study;
  notes?: FolderNote[];
  watched?(after: number): Watched;
  sources: Sources;
  /** The Hub's address. */
  endpoint: string;
  hub(reference: HubReference): Promise<Folder>;
  /** Handles one request with the Hub token that its page sent, or else with the user's own. */
  withToken(token: string | undefined, work: () => Promise<void>): Promise<void>;
}

type Query = Record<string, string | undefined>;

/** A handle keeps referring to the file that the page opened, even if another file takes its name. */
class Handles<T> {
  private readonly lent = new Map<string, T>();

  lend(value: T): string {
    const handle = randomUUID();
    this.lent.set(handle, value);
    return handle;
  }

  find({ handle = '' }: Query): T {
    const value = this.lent.get(handle);
    if (!value) throw new InputError('the ebbline server was started anew. Run once more.');
    return value;
  }
}

export function faultOf(error: unknown): ServedFault {
  return { error: messageOf(error), remedy: isInputError(error) ? error.remedy : undefined };
}

async function streamDownload(file: SourceFile, response: ServerResponse): Promise<void> {
  const closed = new AbortController();
  response.once('close', () => closed.abort());
  const send = (event: DownloadEvent): void => void response.write(`${JSON.stringify(event)}\n`);
  try {
    await file.remote?.download((bytes) => send({ bytes }), closed.signal);
    send({ isDone: true });
  } catch (error) {
    send(faultOf(error));
  }
  response.end();
}

export function filesApi({
  study,
  notes = [],
  watched,
  sources,
  endpoint,
  hub,
}: ServerFiles): (action: string, query: Query, response: ServerResponse) => Promise<void> {
  const folders = new Handles<{ folder: Folder; isLent(name: string): boolean }>();
  const files = new Handles<SourceFile>();
  const named = new Set(study && folderReferences(study));

  const lendFile = (file: SourceFile | undefined): ServedFile | null =>
    file ? { handle: files.lend(file), label: file.label, size: file.size, isRemote: file.remote !== undefined } : null;

  const lendFolder = (folder: Folder | undefined, isLent: (name: string) => boolean): ServedFolder | null =>
    folder ? { ...folder, handle: folders.lend({ folder, isLent }), isLocal: folder.beside !== undefined } : null;

  async function folder({ reference = '' }: Query): Promise<ServedFolder | null> {
    const isDataset = BENCHMARK_DATASETS.has(reference);
    const id = isDataset ? datasetReference(reference) : hubReference(reference);
    const found = named.has(reference) ? await sources.folder(reference) : id && (await hub(id));
    // The base that a local adapter names may be read too. An adapter from the Hub must not open a folder on this disk.
    const isOwn = found && named.has(reference) && !found.revision && !isUrl(reference);
    // If the config is damaged, the page reports that when it reads the same file.
    const base = isOwn && (await loneAdapterIn(found).catch(() => undefined))?.base;
    if (base) named.add(base);
    const members = isDataset ? [DATASET_FILE] : CHECKPOINT_FILES;
    // An adapter's training log tells which training run it belongs to.
    const log = found?.names.includes(ADAPTER_CONFIG) ? TRAINER_STATE : undefined;
    const isListedGguf = (name: string): boolean => isGguf(name) && found!.names.includes(name);
    return lendFolder(
      found,
      (name) => name === log || isListedGguf(name) || members.some((pattern) => pattern.test(name)),
    );
  }

  /** A trainer's checkpoint may take its tokenizer from the folder above. Nothing else there is served or listed. */
  async function beside({ name = '', ...query }: Query): Promise<ServedFolder | null> {
    const { folder } = folders.find(query);
    const mayBorrow = isSnapshotName(baseName(folder.label)) && (name === '.' || isFinalName(name));
    const found = mayBorrow ? await folder.beside?.(name) : undefined;
    const isLent = (member: string): boolean => BORROWED_FILES.includes(member);
    const names = found?.names.filter((member) => isLent(member) || isFinalName(member)) ?? [];
    return lendFolder(found && { ...found, names, beside: undefined }, isLent);
  }

  let images = new Set<string>();

  /** The images are listed again on a miss, since a table may have gained rows. */
  async function isNamed(reference: string): Promise<boolean> {
    if (!study) return false;
    if (dataReferences(study).includes(reference) || images.has(reference)) return true;
    // Only image files count, since a table from someone else could name any file on this machine.
    images = new Set([...(await namedImages(study, sources))].filter((path) => isImageFile(path) || isUrl(path)));
    return images.has(reference);
  }

  async function member({ name = '', ...query }: Query): Promise<ServedFile | null> {
    const { folder, isLent } = folders.find(query);
    return lendFile(isLent(name) ? await folder.file(name) : undefined);
  }

  async function bytes(query: Query): Promise<Uint8Array> {
    const file = files.find(query);
    const [start, end] = [Number(query.start), Number(query.end)];
    if ([start, end].every(Number.isSafeInteger) && start >= 0 && start <= end && end <= file.size)
      return file.read(start, end);
    throw new InputError(`${file.label}: it has no bytes from ${query.start} to ${query.end}.`);
  }

  const actions = new Map<string, (query: Query) => Promise<unknown>>(
    Object.entries({
      study: async () => study ?? null,
      hub: async () => ({ endpoint }),
      notes: async () => notes,
      watched: async ({ after }: Query) => watched?.(Number(after)) ?? null,
      folder,
      beside,
      member,
      file: async ({ reference = '' }: Query) =>
        lendFile((await isNamed(reference)) ? await sources.file(reference) : undefined),
      bytes,
      sha256: (query: Query) => files.find(query).sha256(),
      discard: async (query: Query) => (await files.find(query).remote?.discardRanges?.()) ?? null,
      async missing({ start, end, ...query }: Query) {
        const { remote } = files.find(query);
        return (await remote?.missingBytes(start === undefined ? undefined : [Number(start), Number(end)])) ?? 0;
      },
    }),
  );

  return async (action, query, response) => {
    if (action === 'download') return streamDownload(files.find(query), response);
    const answer = actions.get(action);
    if (!answer) throw new InputError(`there is no action "${action}".`);
    const value = await answer(query);
    const isBytes = value instanceof Uint8Array;
    response.setHeader('Content-Type', isBytes ? 'application/octet-stream' : 'application/json');
    response.end(isBytes ? value : JSON.stringify(value));
  };
}
