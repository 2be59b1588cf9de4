/** Importing it puts an IndexedDB in memory in place of the browser's. */
declare module 'fake-indexeddb/auto';
