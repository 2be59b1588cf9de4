import type { Compressors } from 'hyparquet';

/** The library's LZ4 fails on an empty page, which is what the dictionary of a column of nulls is. */
export async function parquetCodecs(): Promise<Compressors> {
  const { compressors, decompressLz4Raw } = await import('hyparquet-compressors');
  return { ...compressors, LZ4_RAW: (page, length) => (length ? decompressLz4Raw(page, length) : new Uint8Array()) };
}
