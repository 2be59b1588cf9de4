/**
 * Images' encodings, within a bound. Each stage reads them in the same order, so dropping the oldest would drop each
 * one just before its turn. Those that were used since the store was opened therefore give way only to smaller ones.
 */
import { sum } from '../common/numbers';
import type { Images } from '../requests/engine';

const MOST_BYTES = 8e9;
/** Of the space that they take and that is free. Responses and weights need the rest. */
const MOST_SHARE = 0.25;
/** So many stay in memory too. For a tiny model, the trip to the shelf costs more than the answer. */
const BYTES_AT_HAND = 16e6;

export interface EncodingUse {
  key: string;
  bytes: number;
  /** In milliseconds since 1970. */
  usedAt: number;
}

/** Where encodings lie. Another tab or process may change it at any time. */
export interface Shelf {
  list(): Promise<EncodingUse[]>;
  freeBytes(): Promise<number>;
  /** Both record the use. */
  read(key: string): Promise<Float32Array<ArrayBuffer> | undefined>;
  write(key: string, encoding: Float32Array<ArrayBuffer>): Promise<void>;
  remove(key: string): Promise<void>;
}

export function boundedEncodings(shelf: Shelf): Pick<Images, 'getEncoding' | 'putEncoding'> {
  /** Their sizes, with the one that was unused for longest first. */
  let listing: Promise<Map<string, number>> | undefined;
  const used = new Set<string>();
  const atHand = new Map<string, Float32Array<ArrayBuffer>>();
  let bytesAtHand = 0;

  async function list(): Promise<Map<string, number>> {
    return new Map((await shelf.list()).sort((a, b) => a.usedAt - b.usedAt).map(({ key, bytes }) => [key, bytes]));
  }

  /** Those that must go for `bytes` more to fit, or undefined if too few may. */
  async function displacedBy(bytes: number, held: Map<string, number>): Promise<string[] | undefined> {
    const total = sum(held.values());
    let excess = total + bytes - Math.min(MOST_BYTES, MOST_SHARE * (total + (await shelf.freeBytes())));
    if (excess <= 0) return [];
    const idle = [...held].filter(([key]) => !used.has(key));
    const larger = [...held].filter(([key, size]) => used.has(key) && size > bytes).reverse();
    const displaced: string[] = [];
    for (const [key, size] of [...idle, ...larger]) {
      displaced.push(key);
      if ((excess -= size) <= 0) return displaced;
    }
    return undefined;
  }

  return {
    async getEncoding(key) {
      if (atHand.has(key)) return atHand.get(key);
      used.add(key);
      const encoding = await shelf.read(key);
      if (encoding && bytesAtHand + encoding.byteLength <= BYTES_AT_HAND) {
        atHand.set(key, encoding);
        bytesAtHand += encoding.byteLength;
      }
      return encoding;
    },
    async putEncoding(key, encoding) {
      atHand.delete(key);
      const held = await (listing ??= list());
      const displaced = await displacedBy(encoding.byteLength, held);
      if (!displaced) return;
      for (const other of displaced) {
        await shelf.remove(other);
        held.delete(other);
      }
      await shelf.write(key, encoding);
      held.set(key, encoding.byteLength);
      used.add(key);
    },
  };
}
