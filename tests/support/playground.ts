/** The playground in Node, on the lesson's files as they lie in the checkout. */

import { join } from 'node:path';
import { nodePlatform } from '../../src/cli/node-platform';
import { lessonsOnDisk } from '../../src/data/disk-node';
import { openLearner } from '../../src/engine/gradients/learner';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { Pupil } from '../../src/playground/pupil';
import { baseStudy } from '../../src/playground/record';
import { PlaygroundRun } from '../../src/playground/run';
import { withDrawnFiles } from '../../src/playground/world/files';
import { openAllStages } from '../../src/run/stages/inspect';
import { ROOT, scratch } from './paths';

export async function openPlayground(runtime = undefined) {
  const sources = withDrawnFiles(lessonsOnDisk(join(ROOT, 'public/lessons')));
  const cache = scratch();
  const platform = { ...(await nodePlatform({ cache, device: 'wasm' })), sources };
  const pupils = {};

  async function open(base) {
    const [{ checkpoint }] = await openAllStages(baseStudy(base), sources, new Map());
    return new Pupil(await openLearner(runtime ?? (await nodeRuntime('wasm')), checkpoint.blueprint, checkpoint.read));
  }
  const pupilOf = (base) => (pupils[base] ??= open(base));
  const begin = async (settings) => PlaygroundRun.begin(settings, await pupilOf(settings.base), platform);

  async function finish(settings) {
    const run = await begin(settings);
    while (!run.isDone) await run.advance(false);
    return run;
  }
  return { platform, pupilOf, begin, finish };
}
