/** Lists what the page's databases hold under names that a user knows, and deletes it item by item. */
import { groupBy } from '../common/groups';
import { sum } from '../common/numbers';
import { count } from '../common/words';
import { deleteResult, listResults, responsesOf, type Database } from './database';
import { DATASETS } from './downloads';
import { bytesIn } from './stored-file';
import type { WeightsDatabase } from './weights-database';

export interface StoredItem {
  kind: 'download' | 'responses' | 'result' | 'data' | 'images';
  /** It is unique among the items of its kind. */
  id: string;
  name: string;
  detail?: string;
  bytes: number;
}

type ItemKey = Pick<StoredItem, 'kind' | 'id'>;

/** IndexedDB does not tell a record's size, so it is estimated from this many. Hashed keys make the sample fair. */
const SAMPLE = 100;

async function downloads(weights: WeightsDatabase): Promise<StoredItem[]> {
  const bySource = groupBy(await weights.chunks(), ({ source }) => source);
  return Array.from(bySource, ([id, chunks]) => {
    const [name, detail] = id.startsWith(DATASETS) ? [id.slice(DATASETS.length), 'data set'] : [id];
    const bytes = sum(chunks.map((chunk) => chunk.bytes));
    return { kind: 'download', id, name: name || 'Other downloads', detail, bytes };
  });
}

function responses(database: Database): Promise<StoredItem[]> {
  return database.use(async (opened) => {
    const transaction = opened.transaction(['responses', 'names']);
    const [store, items] = [transaction.objectStore('responses'), [] as StoredItem[]];
    let cursor = await store.openKeyCursor();
    while (cursor) {
      const [id] = cursor.key;
      const [total, sample, name = 'A checkpoint with no result'] = await Promise.all([
        store.count(responsesOf(id)),
        store.getAll(responsesOf(id), SAMPLE),
        transaction.objectStore('names').get(id),
      ]);
      const bytes = total * (JSON.stringify(cursor.key).length + JSON.stringify(sample).length / sample.length);
      items.push({ kind: 'responses', id, name, detail: count(total, 'response'), bytes: Math.round(bytes) });
      cursor = await cursor.continue([id, [] as never]);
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
    bytes: bytesIn(await database.use((opened) => opened.get('results', id))),
  }));
  return Promise.all(items);
}

function dataFiles(database: Database): Promise<StoredItem[]> {
  return database.use(async (opened) => {
    const items = (await opened.getAllKeys('datasets')).map(async (id) => ({
      kind: 'data' as const,
      id,
      name: (await opened.get('names', id)) ?? `The file with the hash ${id.slice(0, 8)}`,
      bytes: bytesIn(await opened.get('datasets', id)),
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
  const [copySizes, encodingSizes] = [copies.map(bytesIn), uses.map(({ bytes }) => bytes)];
  return [
    ...item('copies', 'Small copies for the report', 'image', copySizes),
    ...item('encodings', 'What vision towers made of images, and what repairs have fitted', 'encoding', encodingSizes),
  ];
}

/** The largest item comes first. */
export async function listStored(database: Database, weights: WeightsDatabase): Promise<StoredItem[]> {
  const kinds = [downloads(weights), responses(database), results(database), dataFiles(database), images(database)];
  return (await Promise.all(kinds)).flat().sort((a, b) => b.bytes - a.bytes);
}

/** This must only delete, since that is all that a browser allows once the quota is used up. */
export async function freeStored(database: Database, weights: WeightsDatabase, { kind, id }: ItemKey): Promise<void> {
  switch (kind) {
    case 'download':
      return weights.remove((await weights.chunks()).flatMap((chunk) => (chunk.source === id ? chunk.id : [])));
    case 'result':
      return deleteResult(database, id);
    case 'responses':
      await database.delete(['responses'], responsesOf(id));
      return database.delete(['names'], id);
    case 'data':
      return database.delete(['datasets', 'names'], id);
    case 'images':
      return database.delete(id === 'copies' ? ['images'] : ['encodings', 'encodingUses'], IDBKeyRange.lowerBound(''));
  }
}
