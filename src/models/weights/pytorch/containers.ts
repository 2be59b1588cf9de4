/** The two layouts that torch.save has written: a zip archive since PyTorch 1.6, and a row of pickles before that. */
import { Reader, ZipReader, type Entry } from '@zip.js/zip.js/lib/zip-core-custom.js';
import { InputError } from '../../../common/errors';
import { once, type Bytes, type SourceFile } from '../../../data/files';
import { LARGEST_HEADER } from '../safetensors';
import { Pickles, type Storage, type View } from './pickle';

export interface Container {
  views: Map<string, View>;
  /** Finds where a storage's bytes start in the file. */
  startOf(storage: Storage): Promise<number>;
}

const LOCAL_HEADER = { mark: 0x04034b50, bytes: 30, nameLengthAt: 26, extraLengthAt: 28 };
/** The old layout opens with this number, as a pickle. */
const OLD_MARK = '\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.';
/** In the old layout, each storage follows a count of its values. */
const COUNT_BYTES = 8;

const SAVE_AGAIN = 'Load it with torch.load, and save it again.';

const bytesIn = ({ length, width }: Storage): number => length * width;
const storagesOf = (views: Container['views']): Storage[] => Array.from(views.values(), ({ storage }) => storage);
const bigEndian = (): InputError => new InputError(`it was saved on a big-endian machine. ${SAVE_AGAIN}`);

/** The directory of a thousand tensors fits in this. */
const TAIL_BYTES = 2 ** 17;

/** The library finds the directory in several small reads near the end, which one request serves. */
class TailReader extends Reader<SourceFile> {
  private readonly tailStart: number;
  private readonly tail: () => Promise<Bytes>;

  constructor(private readonly file: SourceFile) {
    super(file);
    this.size = file.size;
    this.tailStart = Math.max(0, file.size - TAIL_BYTES);
    this.tail = once(() => file.read(this.tailStart, file.size));
  }

  override async readUint8Array(start: number, length: number): Promise<Bytes> {
    if (start < this.tailStart) return this.file.read(start, Math.min(start + length, this.size));
    return (await this.tail()).slice(start - this.tailStart, start - this.tailStart + length);
  }
}

/** The directory does not say how long an entry's own header is, and PyTorch pads it. */
async function dataStart(file: SourceFile, { offset, filename, uncompressedSize }: Entry): Promise<number> {
  const { mark, bytes, nameLengthAt, extraLengthAt } = LOCAL_HEADER;
  const header = new DataView((await file.read(offset, offset + bytes)).slice().buffer);
  const start = offset + bytes + header.getUint16(nameLengthAt, true) + header.getUint16(extraLengthAt, true);
  if (header.getUint32(0, true) === mark && start + uncompressedSize <= file.size) return start;
  throw new Error(`${filename} is not where the archive lists it`);
}

async function openArchive(file: SourceFile): Promise<Container> {
  const listed = await new ZipReader(new TailReader(file)).getEntries();
  // All entries lie in one folder, which is named after the file as it was first saved.
  const entries = new Map(listed.map((entry) => [entry.filename.replace(/^[^/]*\//, ''), entry]));

  function entryOf(name: string): Entry {
    const entry = entries.get(name);
    if (!entry || entry.offset + LOCAL_HEADER.bytes > file.size) throw new Error(`it has no ${name}`);
    if (entry.compressionMethod !== 0) throw new InputError(`it was compressed after it was saved. ${SAVE_AGAIN}`);
    return entry;
  }

  async function contentOf(entry: Entry): Promise<Bytes> {
    const start = await dataStart(file, entry);
    return file.read(start, start + Math.min(entry.uncompressedSize, LARGEST_HEADER));
  }

  // The entry says "little" or "big", so its length tells which.
  if (entries.get('byteorder')?.uncompressedSize === 'big'.length) throw bigEndian();
  const views = new Pickles(await contentOf(entryOf('data.pkl'))).nextStateDict();
  // Each start costs a read, so none is looked for until the file is downloaded and its values are wanted.
  const starts = new Map<string, () => Promise<number>>();
  for (const storage of storagesOf(views)) {
    const entry = entryOf(`data/${storage.key}`);
    if (entry.uncompressedSize !== bytesIn(storage)) throw new Error(`${entry.filename} has the wrong size`);
    starts.set(
      storage.key,
      once(() => dataStart(file, entry)),
    );
  }
  return { views, startOf: ({ key }) => starts.get(key)!() };
}

/** Nothing says how long the pickles are. A model of a thousand tensors needs a fifth of this. */
const OLD_HEADER_BYTES = 2 ** 20;

async function openOldLayout(file: SourceFile): Promise<Container> {
  const pickles = new Pickles(await file.read(OLD_MARK.length, Math.min(file.size, OLD_HEADER_BYTES)));
  const [, machine] = [pickles.next(), pickles.next() as Map<string, unknown>];
  if (!machine.get('little_endian')) throw bigEndian();
  const views = pickles.nextStateDict();
  const storages = new Map(storagesOf(views).map((storage) => [storage.key, storage]));
  const keys = pickles.next() as string[];
  let end = OLD_MARK.length + pickles.position;
  const starts = new Map<string, number>();
  for (const key of keys) {
    starts.set(key, end + COUNT_BYTES);
    end += COUNT_BYTES + bytesIn(storages.get(key)!);
  }
  if (end !== file.size || starts.size !== storages.size) throw new Error('it has not the size that its tensors need');
  return { views, startOf: async ({ key }) => starts.get(key)! };
}

export async function openContainer(file: SourceFile): Promise<Container> {
  const opening = String.fromCharCode(...(await file.read(0, Math.min(file.size, OLD_MARK.length))));
  if (opening.startsWith('PK')) return openArchive(file);
  if (opening === OLD_MARK) return openOldLayout(file);
  if (opening.startsWith('version h'))
    throw new InputError('this is a Git LFS pointer, not the weights. Run "git lfs pull" in its folder.');
  throw new Error('it does not start as the files of torch.save do');
}
