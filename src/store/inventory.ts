/** What the page's databases hold, as items that a user knows by name and can free one by one. */
import { sum } from '../common/numbers';
import { count } from '../common/words';
import { deleteResult, listResults, responsesOf, type Database } from './database';
import { DATASETS } from './downloads';
import type { WeightsDatabase } from './weights-database';

export type StoredKind = 'download' | 'responses' | 'result' | 'data' | 'images';

export interface StoredItem {
  kind: StoredKind;
  /** Among the items of its kind. */
  id: string;
  name: string;
  detail?: string;
  bytes: number;
}

/** A record's size is not told, so that of responses is worked out from so many. Their hashed keys make it a fair sample. */
const SAMPLE = 100;

async function downloads(weights: WeightsDatabase): Promise<StoredItem[]> {
  return (await weights.list()).map(({ source, bytes }) => {
    const isDataset = source.startsWith(DATASETS);
    const name = isDataset ? source.slice(DATASETS.length) : source || 'Other downloads';
    return { kind: 'download', id: source, name, detail: isDataset ? 'data set' : undefined, bytes };
  });
}

function responses(database: Database): Promise<StoredItem[]> {
  return database.use(async (opened) => {
    const transaction = opened.transaction(['responses', 'names']);
    const [store, items] = [transaction.objectStore('responses'), [] as StoredItem[]];
    for (
      let cursor = await store.openKeyCursor();
      cursor;
      cursor = await cursor.continue([cursor.key[0], [] as never])
    ) {
      const [id] = cursor.key;
      const [total, sample, name = 'A checkpoint with no result'] = await Promise.all([
        store.count(responsesOf(id)),
        store.getAll(responsesOf(id), SAMPLE),
        transaction.objectStore('names').get(id),
      ]);
      const bytes = total * (JSON.stringify(cursor.key).length + JSON.stringify(sample).length / sample.length);
      items.push({ kind: 'responses', id, name, detail: count(total, 'response'), bytes: Math.round(bytes) });
    }
    return items;
  });
}

async function results(database: Database): Promise<StoredItem[]> {
  const items = (await listResults(database)).map(async ({ id, title, stages, tasks, isComplete }) => ({
    kind: 'result' as const,
    id,
    name: title,
    detail: `${isComplete ? '' : 'unfinished, '}${count(stages, 'stage')}, ${count(tasks, 'task')}`,
    bytes: (await database.use((opened) => opened.get('results', id)))?.size ?? 0,
  }));
  return Promise.all(items);
}

function dataFiles(database: Database): Promise<StoredItem[]> {
  return database.use(async (opened) => {
    const items = (await opened.getAllKeys('datasets')).map(async (id) => ({
      kind: 'data' as const,
      id,
      name: (await opened.get('names', id)) ?? `The file with the hash ${id.slice(0, 8)}`,
      bytes: (await opened.get('datasets', id))?.size ?? 0,
    }));
    return Promise.all(items);
  });
}

async function images(database: Database): Promise<StoredItem[]> {
  const [copies, uses] = await database.use((opened) =>
    Promise.all([opened.getAll('images'), opened.getAll('encodingUses')]),
  );
  const item = (id: string, name: string, noun: string, sizes: number[]): StoredItem[] =>
    sizes.length > 0 ? [{ kind: 'images', id, name, detail: count(sizes.length, noun), bytes: sum(sizes) }] : [];
  const [copySizes, encodingSizes] = [copies.map(({ size }) => size), uses.map(({ bytes }) => bytes)];
  return [
    ...item('copies', 'Small copies for the report', 'image', copySizes),
    ...item('encodings', 'What vision towers made of them', 'encoding', encodingSizes),
  ];
}

/** The largest first. */
export async function listStored(database: Database, weights: WeightsDatabase): Promise<StoredItem[]> {
  const kinds = [downloads(weights), responses(database), results(database), dataFiles(database), images(database)];
  return (await Promise.all(kinds)).flat().sort((a, b) => b.bytes - a.bytes);
}

/** It only deletes, which a browser allows when the quota is used up. */
export async function freeStored(
  database: Database,
  weights: WeightsDatabase,
  { kind, id }: Pick<StoredItem, 'kind' | 'id'>,
): Promise<void> {
  switch (kind) {
    case 'download':
      return weights.remove((await weights.list()).find(({ source }) => source === id)?.ids ?? []);
    case 'result':
      return deleteResult(database, id);
    case 'responses':
    case 'data':
      return database.write(['responses', 'datasets', 'names'], 'relaxed', (transaction) => [
        kind === 'data'
          ? transaction.objectStore('datasets').delete(id)
          : transaction.objectStore('responses').delete(responsesOf(id)),
        transaction.objectStore('names').delete(id),
      ]);
    case 'images': {
      const stores = id === 'copies' ? (['images'] as const) : (['encodings', 'encodingUses'] as const);
      return database.write([...stores], 'relaxed', (transaction) =>
        stores.map((name) => transaction.objectStore(name).clear()),
      );
    }
  }
}
