import { getEventListeners } from 'node:events';
import { expose } from 'comlink';
import { expect, onTestFinished, test } from 'vitest';
import { ChildWorker } from '../../src/worker/engine/child-worker';

test('a call is held only until it is answered, and one that is still waiting fails when the worker ends', async () => {
  const { port1, port2 } = new MessageChannel();
  expose({ double: (value) => 2 * value, hang: () => new Promise(() => {}) }, port2);
  const worker = new ChildWorker(Object.assign(port1, { terminate: () => port1.close() }));
  onTestFinished(() => worker.end());
  const listeners = () => getEventListeners(worker.ended, 'abort').length;
  const idle = listeners();

  const waiting = worker.call((host) => host.hang());
  expect(await Promise.all([1, 2, 3].map((value) => worker.call((host) => host.double(value))))).toEqual([2, 4, 6]);
  await expect.poll(listeners).toBe(idle + 1);

  worker.end(new Error('ended'));
  await expect(waiting).rejects.toThrow('ended');
});
