/** tools/make_playground_fixtures.py trains the same batches with PyTorch and PEFT. */
import { beforeAll, expect, test } from 'vitest';
import { METHODS, settingsIn } from '../../src/playground/settings';
import { trainStages } from '../../src/playground/training';
import expected from '../fixtures/playground-losses.json';
import { openPlayground } from '../support/playground';

let playground;
beforeAll(async () => void (playground = await openPlayground()));

test('PyTorch has trained every method', () => {
  expect(Object.keys(expected).map((query) => settingsIn(query).method)).toEqual(Object.keys(METHODS));
});

test.each(Object.entries(expected))('the losses of %s are PyTorch’s', async (query, losses) => {
  const [settings, own] = [settingsIn(query), []];
  for await (const { loss } of trainStages(await playground.pupilOf(settings.base), settings)) own.push(loss);
  expect(own).toHaveLength(losses.length);
  expect(Math.max(...own.map((loss, step) => Math.abs(loss - losses[step])))).toBeLessThan(1e-3);
});
