/** Engines in this process, and tasks put to them without a run. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openEngine } from '../../../src/engine/engine';
import { sum } from '../../../src/common/numbers';
import { checkpointAt } from './checkpoints';
import { FIXTURES } from '../paths';

export const rowsOf = (path: string) =>
  readFileSync(join(FIXTURES, path), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const promptOf = ({ question }) => `Question: ${question}\nAnswer:`;

export async function engineFor(folder: string, runtime, precision = 'f32', tokenizer = {}) {
  const { blueprint, read } = await checkpointAt(folder);
  const engine = await openEngine(
    runtime,
    { ...blueprint, tokenizer: { ...blueprint.tokenizer, ...tokenizer } },
    read,
    precision,
  );
  onTestFinished(() => engine.close());
  return engine;
}

export async function responsesTo(engine, requests) {
  const responses = [];
  await engine.answer(requests, async ({ finished }) =>
    finished.forEach(({ index, response }) => (responses[index] = response)),
  );
  return responses;
}

/** By item and choice, for a task without shots. */
export async function logLikelihoods(engine, { data, window }) {
  const requests = rowsOf(data).map((row) =>
    window
      ? { kind: 'document', text: row.text, window }
      : { kind: 'likelihood', context: promptOf(row), continuations: row.choices.map((choice) => ` ${choice}`) },
  );
  return (await responsesTo(engine, requests)).map(({ texts }) => texts.map(({ logProbs }) => sum(logProbs)));
}
