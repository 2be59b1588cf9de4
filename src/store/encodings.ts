/**
 * A bounded cache of the vision encoder's outputs. Each stage reads them in the same order, so plain LRU would evict
 * each one just before it is needed. Those that were used since the cache was opened give way only to smaller ones.
 */
import { sum } from '../common/numbers';
import type { Images } from '../requests/engine';

const MOST_BYTES = 8e9;
/** Encodings may fill this share of the space that is available to them. Responses and weights need the rest. */
const MOST_SHARE = 0.25;
/** This much also stays in memory. For a tiny model, reading an encoding takes longer than answering. */
const MEMORY_BYTES = 16e6;

export interface EncodingUse {
  key: string;
  bytes: number;
  /** In milliseconds since 1970. */
  usedAt: number;
}

/** A folder or a database. Another tab or process may change it at any time. */
export interface EncodingStorage {
  list(): Promise<EncodingUse[]>;
  freeBytes(): Promise<number>;
  /** Reading and writing both count as a use. */
  read(key: string): Promise<Float32Array<ArrayBuffer> | undefined>;
  write(key: string, encoding: Float32Array<ArrayBuffer>): Promise<void>;
  remove(key: string): Promise<void>;
}

export function boundedEncodings(storage: EncodingStorage): Pick<Images, 'getEncoding' | 'putEncoding'> {
  /** The size of each stored encoding, the least recently used first. */
  let listing: Promise<Map<string, number>> | undefined;
  const used = new Set<string>();
  const inMemory = new Map<string, Float32Array<ArrayBuffer>>();
  let bytesInMemory = 0;

  async function list(): Promise<Map<string, number>> {
    return new Map((await storage.list()).sort((a, b) => a.usedAt - b.usedAt).map(({ key, bytes }) => [key, bytes]));
  }

  /** The keys to evict so that `bytes` more fit, or undefined if not enough may be evicted. */
  async function evictionsFor(bytes: number, sizes: Map<string, number>): Promise<string[] | undefined> {
    const total = sum(sizes.values());
    let excess = total + bytes - Math.min(MOST_BYTES, MOST_SHARE * (total + (await storage.freeBytes())));
    if (excess <= 0) return [];
    const idle = [...sizes].filter(([key]) => !used.has(key));
    const larger = [...sizes].filter(([key, size]) => used.has(key) && size > bytes).reverse();
    const evicted: string[] = [];
    for (const [key, size] of [...idle, ...larger]) {
      evicted.push(key);
      if ((excess -= size) <= 0) return evicted;
    }
    return undefined;
  }

  return {
    async getEncoding(key) {
      if (inMemory.has(key)) return inMemory.get(key);
      used.add(key);
      const encoding = await storage.read(key);
      if (encoding && bytesInMemory + encoding.byteLength <= MEMORY_BYTES) {
        inMemory.set(key, encoding);
        bytesInMemory += encoding.byteLength;
      }
      return encoding;
    },
    async putEncoding(key, encoding) {
      inMemory.delete(key);
      const sizes = await (listing ??= list());
      const evicted = await evictionsFor(encoding.byteLength, sizes);
      if (!evicted) return;
      for (const other of evicted) {
        await storage.remove(other);
        sizes.delete(other);
      }
      await storage.write(key, encoding);
      sizes.set(key, encoding.byteLength);
      used.add(key);
    },
  };
}
