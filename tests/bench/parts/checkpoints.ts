/** The checkup of a LoRA training's ten checkpoints as a whole process, against transformers with PEFT. */
import { join } from 'node:path';
import { readStudyFile } from '../../../src/cli/inputs';
import { nodeFiles } from '../../../src/cli/node-platform';
import { count } from '../../../src/common/words';
import { inspectStudy, withSuiteTasks } from '../../../src/run/stages/inspect';
import { isDrift } from '../../../src/study/study';
import { requestsTo } from '../../../src/tasks/record';
import { scratch } from '../../support/paths';
import { write } from '../../support/studies';
import { inPython, placesAmong } from '../contenders';
import { phasesOf, threeDigits } from '../figures';
import { prepared } from '../prepared';
import { snapshotOf } from '../snapshot';
import { step } from '../steps';
import { note, record } from '../targets';

const PEFT_BATCHES = [8, 16, 32, 64];

const trainingFolder = async () => join(await prepared('checkpoints'), 'run');

const keyOf = ({ context, maxTokens }) => `${maxTokens} ${context}`;

/** What `ebbline run` asks of every stage. A request that two tasks share is there once. */
export async function checkupWork(limit: number) {
  const { study: named, root } = await readStudyFile(await trainingFolder(), { limit });
  const { model } = named.stages[0];
  await snapshotOf(model);
  const { sources } = nodeFiles(root, scratch());
  const study = await withSuiteTasks(named, sources, new Map());
  const [{ tasks }] = await inspectStudy(study, sources);
  const requestsOf = (own) => [...new Map(own.flatMap(({ requests }) => [...requests])).values()];
  return {
    model,
    adapters: study.stages.slice(1).map(({ adapters }) => adapters[0]),
    requests: requestsOf(tasks),
    drift: requestsOf(tasks.filter((_, task) => isDrift(study.tasks[task]))),
  };
}

const inPeft = (work, batch: number) => inPython('peft_peer', [write('work', { ...work, batch })]);

/** Tries rising sizes on the base alone, until one is slower than the one before. */
async function bestBatch(work) {
  let best = { batch: 0, seconds: Infinity };
  for (const batch of PEFT_BATCHES) {
    const [seconds] = (await inPeft({ ...work, adapters: [] }, batch)).seconds;
    console.log(`PEFT takes ${threeDigits(seconds)} s for the base in batches of ${batch}.`);
    if (seconds > best.seconds) break;
    best = { batch, seconds };
    if (batch >= work.requests.length) break;
  }
  return best.batch;
}

/** By stage: the text of each reply, by its request. */
const repliesIn = ({ tasks, responses }) =>
  responses.map((row, stage) => {
    const pairs = row.flatMap((cell, task) =>
      cell.map(([own], item) => [requestsTo(tasks[task], stage, item)[0], own]),
    );
    const written = pairs.filter(([{ kind }]) => kind === 'generation');
    return new Map(written.map(([request, { text }]) => [keyOf(request), text]));
  });

function agreement(result, { requests }, peer) {
  const theirs = peer.replies.map((texts) => new Map(texts.map((text, at) => [keyOf(requests[at]), text])));
  const pairs = repliesIn(result).flatMap((own, stage) =>
    [...own].map(([key, text]) => [text, theirs[stage].get(key)]),
  );
  if (pairs.some(([, text]) => text === undefined)) throw new Error('The peer was not asked what Ebbline was.');
  return `${pairs.filter(([a, b]) => a === b).length} of ${pairs.length} replies are the peer's to the letter`;
}

export async function checkpointsBench(contenders: string[], rounds: number, limit: number) {
  const work = await checkupWork(limit);
  note(
    `The base and ${count(work.adapters.length, 'checkpoint')} get ${count(limit, 'item')} of each task's 40: ` +
      `${work.requests.length} replies and ${count(work.drift.length, 'likelihood')} for drift.`,
  );
  async function timePeer() {
    const batch = await bestBatch(work);
    const peer = await inPeft(work, batch);
    record('checkpoints', 'peer', peer.whole);
    const kept = peer.replies
      .slice(1)
      .flatMap((texts, at) => texts.map((text, item) => text === peer.replies[at][item]));
    note(
      `PEFT merges each adapter, and computes in float32 at its best batch size, ${batch}. ` +
        `There, ${kept.filter(Boolean).length} of ${kept.length} replies are those of the stage before.`,
    );
    return peer;
  }
  for (let round = 0; round < rounds; round++) {
    const peer = contenders.includes('peer') && (await step('checkpoints, peer', timePeer));
    for (const [place, run] of placesAmong(contenders)) {
      await step(`checkpoints, ${place}`, async () => {
        const own = await run(await trainingFolder(), { args: ['--limit', String(limit)], keepsResult: true });
        if (own.result.responses.flat(2).includes(null)) throw new Error('Some items were not scored.');
        record('checkpoints', place, own.whole);
        note(`The checkpoints, ${place}: ${phasesOf(own)}.`);
        if (peer) note(`The checkpoints, ${place}: ${agreement(own.result, work, peer)}.`);
      });
    }
  }
}
