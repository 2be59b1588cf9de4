/** Stand-ins for the Hub's image sets, and what it costs to fetch a sample of them. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { sum } from '../../src/common/numbers';
import { itemsOf } from '../../src/tasks/tasks';
import { ROOT, scratch } from './paths';

export const IMAGE_SETS = ['flickr30k', 'textcaps', 'vqav2', 'ocrvqa', 'gqa', 'vizwiz', 'textvqa'];

export function writeImageSets(python: string, scale: number) {
  const folder = scratch();
  execFileSync(python, [join(ROOT, 'tools/bench/make_image_sets.py'), folder, String(scale)]);
  return folder;
}

/** Prepares a task and reads each of its images. */
export async function fetchSample(hub, sources, task: object, seed = 0) {
  const before = hub.requests.length;
  const prepared = await itemsOf({ name: 't', ...task }, { seed, stages: [{ name: 'base' }] }, sources);
  const hashes = prepared.items.map(({ requests }) => requests[0].image);
  const announced = (await prepared.images.missing(hashes)).bytes;
  const images = [];
  for (const hash of hashes) images.push(Buffer.from(await prepared.images.read(hash)));
  // The Hub counts a request for a file once, though it answers with a redirect.
  const ranges = hub.requests.slice(before).flatMap(({ path, range }) => (path.includes('/cdn/') && range) || []);
  const bytes = sum(ranges.map((range) => range.match(/\d+/g).reduce((start, last) => last - start + 1)));
  return { ...prepared, images, announced, bytes, requests: ranges.length };
}
