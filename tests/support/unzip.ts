import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from '@zip.js/zip.js';
import { scratch } from './paths';

export async function unzip(path: string) {
  const folder = scratch();
  const reader = new ZipReader(new Uint8ArrayReader(new Uint8Array(readFileSync(path))), { checkSignature: true });
  for (const entry of await reader.getEntries()) {
    mkdirSync(dirname(join(folder, entry.filename)), { recursive: true });
    writeFileSync(join(folder, entry.filename), await entry.getData(new Uint8ArrayWriter()));
  }
  return folder;
}
