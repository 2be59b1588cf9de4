/**
 * A PNG with no compression. A request names its image by the file's hash, and compressors differ between platforms
 * and versions. They also take longer than the drawing does.
 */
import { adler32, crc32 } from 'hash-wasm';
import { joined } from '../../common/numbers';
import type { Bytes } from '../../data/files';
import type { Picture } from '../../engine/images/picture';

const SIGNATURE = [0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a];
const EIGHT_BIT_RGB = [8, 2, 0, 0, 0];
const ZLIB_HEADER = [0x78, 0x01];

const bigEndian = (value: number): number[] => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255);
const littleEndian = (value: number): number[] => [value & 255, (value >> 8) & 255];

async function chunk(type: string, ...parts: ArrayLike<number>[]): Promise<ArrayLike<number>[]> {
  const body = joined(Uint8Array, [new TextEncoder().encode(type), ...parts]);
  return [bigEndian(body.length - type.length), body, bigEndian(parseInt(await crc32(body), 16))];
}

/** The picture must fit in one stored block of 65,535 bytes, as a scene does. */
export async function pngOf({ width, height, data }: Picture): Promise<Bytes> {
  // Each row starts with a zero, which says that it has no filter.
  const rows = new Uint8Array(height + data.length);
  for (let y = 0; y < height; y++) rows.set(data.subarray(3 * width * y, 3 * width * (y + 1)), (3 * width + 1) * y + 1);
  const lastBlock = [1, ...littleEndian(rows.length), ...littleEndian(~rows.length)];
  return joined(Uint8Array, [
    SIGNATURE,
    ...(await chunk('IHDR', bigEndian(width), bigEndian(height), EIGHT_BIT_RGB)),
    ...(await chunk('IDAT', ZLIB_HEADER, lastBlock, rows, bigEndian(parseInt(await adler32(rows), 16)))),
    ...(await chunk('IEND')),
  ]);
}
