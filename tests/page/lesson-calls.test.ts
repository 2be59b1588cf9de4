import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lessonsOnDisk } from '../../src/data/disk-node';
import { Lessons } from '../../src/worker/lessons';

const files = lessonsOnDisk(join(import.meta.dirname, '../../public/lessons'));

test('a question that is stopped while it is planned ends with no answers and no error', async () => {
  const stop = new AbortController();
  const folder = () => (stop.abort(), new Promise(() => {}));
  const lessons = new Lessons(files, undefined, (work) =>
    work({ platform: { sources: { folder } }, signal: stop.signal }),
  );
  expect(await lessons.ask('languages', { text: 'The train leaves at seven.' }, () => {})).toEqual([]);
});

test('an id that names no part of a lesson is no recording', async () => {
  expect(await new Lessons(files, undefined, undefined).recorded('pictures/nothing')).toBeUndefined();
});
