/** A browser's IndexedDB as JSON, and back. It uses none of Ebbline's code, which a later release changes. */
import type { Page } from 'playwright-core';

// As text, since the test runners add helpers to functions that a page lacks.
const DONE = `const done = (request) =>
  new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }));`;

const DUMP = `async () => {
  ${DONE}
  const encode = async (value) => {
    if (value instanceof Blob) return { $blob: new Uint8Array(await value.arrayBuffer()).toBase64(), type: value.type };
    if (ArrayBuffer.isView(value)) return { $typed: value.constructor.name, values: [...value] };
    if (value instanceof Map) return { $map: await encode([...value]) };
    if (Array.isArray(value)) return Promise.all(value.map(encode));
    if (value === null || typeof value !== 'object') return value;
    if (value.constructor !== Object) throw new Error('Teach databases.ts to keep a ' + value.constructor.name);
    return Object.fromEntries(await encode(Object.entries(value)));
  };
  const databases = [];
  for (const { name, version } of await indexedDB.databases()) {
    const [database, stores] = [await done(indexedDB.open(name)), []];
    for (const store of database.objectStoreNames) {
      const opened = database.transaction(store).objectStore(store);
      const [keys, values] = await Promise.all([done(opened.getAllKeys()), done(opened.getAll())]);
      stores.push({ name: store, keyPath: opened.keyPath, keys, values: await encode(values) });
    }
    databases.push({ name, version, stores });
    database.close();
  }
  return JSON.stringify(databases);
}`;

const RESTORE = `async (text) => {
  ${DONE}
  const decode = (_, value) => {
    if (value?.$blob !== undefined) return new Blob([Uint8Array.fromBase64(value.$blob)], { type: value.type });
    if (value?.$typed) return globalThis[value.$typed].from(value.values);
    return value?.$map ? new Map(value.$map) : value;
  };
  for (const { name, version, stores } of JSON.parse(text, decode)) {
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = () => {
      for (const { name, keyPath, keys, values } of stores) {
        const store = request.result.createObjectStore(name, { keyPath });
        values.forEach((value, at) => store.put(value, keyPath ? undefined : keys[at]));
      }
    };
    (await done(request)).close();
  }
}`;

export const dumpDatabases = (page: Page): Promise<string> => page.evaluate(`(${DUMP})()`);

export const restoreDatabases = (page: Page, text: string) => page.evaluate(`(${RESTORE})(${JSON.stringify(text)})`);
