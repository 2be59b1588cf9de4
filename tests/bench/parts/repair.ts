/** The repair on real fine-tunes, as a user runs it: how long it takes, and whether its files do what it says. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stopwatch } from '../../../src/common/numbers';
import { STEP_WORDS } from '../../../src/cli/repair';
import { figureRows, percent } from '../../../src/repair/words';
import { requestsTo } from '../../../src/tasks/record';
import { ebbline, runJson, start } from '../../support/command';
import { FINE_TUNE } from '../../support/models/fine-tune';
import { REFERENCE, ROOT, scratch, SHARED } from '../../support/paths';
import { readJson, write } from '../../support/studies';
import { printRows, threeDigits } from '../figures';
import { repairInTab } from '../repair-tab';
import { snapshotOf } from '../snapshot';

const BASE = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const ITEMS_IN_PEFT = { task: 16, ability: 2 };

function printRepair({ summary, candidates, confirmed }) {
  printRows(
    ['candidate', 'kept', 'undone'],
    candidates.map(({ name, kept, undone }) => [name, percent(kept), percent(undone)]),
  );
  printRows(['measure', 'items', 'base', 'tuned', 'repaired', 'share'], figureRows(confirmed));
  console.log(summary.join(' '));
}

function compareWithPeft(python: string, adapter: string, result) {
  const asked = result.tasks.flatMap((task, position) => {
    const { benchmark } = result.study.tasks[position];
    const most = { question_answer: ITEMS_IN_PEFT.task, everyday: ITEMS_IN_PEFT.ability }[benchmark] ?? 0;
    return task.items.slice(0, most).map((_, item) => ({
      ...requestsTo(task, 2, item)[0],
      reply: result.responses[2][position][item][0].text,
    }));
  });
  const requests = write('requests.json', JSON.stringify(asked.map(({ context, maxTokens }) => [context, maxTokens])));
  const options = { cwd: join(ROOT, 'tools'), stdio: ['ignore', 'pipe', 'ignore'] };
  const replies = JSON.parse(execFileSync(python, ['-m', 'bench.peft_replies', adapter, requests], options));
  for (const [precision, texts] of Object.entries(replies)) {
    const cut = (text, stops) => stops.reduce((left, stop) => left.split(stop)[0], text);
    const same = asked.filter(({ reply, stops }, at) => cut(texts[at], stops).trim() === reply.trim());
    console.log(`PEFT on the base at ${precision} gives ${same.length} of ${asked.length} replies word for word.`);
  }
}

/** The cache starts empty, so the first step is the checkup of the base and the last checkpoint. */
export async function repairBench(python: string) {
  await snapshotOf(BASE);
  const [cache, out, result] = [scratch(), join(scratch(), 'repaired'), join(scratch(), 'result.json')];
  const lap = stopwatch();
  const files = [FINE_TUNE.folder, FINE_TUNE.train, FINE_TUNE.tickets, FINE_TUNE.capitals];
  const printed = execFileSync(python, [join(REFERENCE, 'repair.py'), ...files], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const times = [['the prototype in PyTorch, with its three checks', lap()]];

  const data = ['--train', FINE_TUNE.train, '--eval', FINE_TUNE.tickets, '--cache', cache];
  const { child, output, ended } = start([
    'repair',
    FINE_TUNE.folder,
    ...data,
    '--out',
    out,
    '--result',
    result,
    '--json',
  ]);
  const steps = Object.keys(STEP_WORDS);
  child.stderr.on('data', () => {
    if (output.stderr.includes(STEP_WORDS[steps[1]] ?? '\0')) times.push([steps.shift(), lap()]);
  });
  const { code, stdout, stderr } = await ended;
  times.push([steps[0], lap()]);
  if (code !== 0) throw new Error(stderr);
  printRows(
    ['work', 'seconds'],
    times.map(([name, seconds]) => [name, threeDigits(seconds)]),
  );
  console.log(`\nThe prototype: ${printed}`);
  printRepair(JSON.parse(stdout));
  compareWithPeft(python, out, readJson(result));
  const again = await ebbline(['run', out, '--eval', FINE_TUNE.tickets, '--cache', cache]);
  console.log(`\n${readFileSync(join(out, 'README.md'))}\nebbline run repaired:\n${again.stderr}${again.stdout}`);
}

export async function repairTabBench(limit: number) {
  await snapshotOf(BASE);
  const last = join(FINE_TUNE.folder, 'checkpoint-60');
  const { checkupSeconds, repairSeconds, summary } = await repairInTab(
    last,
    [FINE_TUNE.tickets, FINE_TUNE.train],
    limit,
  );
  console.log(`The checkup took ${threeDigits(checkupSeconds)} s, and the repair ${threeDigits(repairSeconds)} s.`);
  console.log(summary.join(' '));
}

/** The saved adapter is also scored on the openings of news articles, which have nothing to do with the lesson. */
export async function repairLanguagesBench(folder: string) {
  const [cache, out, text] = [join(folder, 'cache'), join(scratch(), 'repaired'), join(SHARED, 'data/text')];
  const given = ['--stage', 'plain: round 2', '--train', join(text, 'train/bg_parseme_news.jsonl'), '--cache', cache];
  const { code, stdout, stderr } = await ebbline(['repair', 'languages', ...given, '--out', out, '--json']);
  if (code !== 0) throw new Error(stdout + stderr);
  printRepair(JSON.parse(stdout));

  const openings = (language) =>
    readFileSync(join(text, `heldout/ntrex_${language}.jsonl`), 'utf8')
      .split('\n', 24)
      .map((line) => ({ text: JSON.parse(line).text.slice(0, 300) }));
  const tasks = ['bg', 'en'].map((name) => ({
    name,
    benchmark: 'perplexity',
    data: write('text.json', openings(name)),
  }));
  const { model } = readJson(join(ROOT, 'public/lessons/languages/study.json')).stages[0];
  const stages = [
    { name: 'base', model },
    { name: 'tuned', adapters: [1, 2].map((round) => `ebbline:languages/plain-${round}`) },
    { name: 'repaired', model, adapters: [out] },
  ];
  const { scores } = await runJson(write('study.json', { stages, tasks }), cache);
  const [base, tuned, repaired] = scores.map((row) => row.map(Math.log));
  const [kept, undone] = [
    (repaired[0] - base[0]) / (tuned[0] - base[0]),
    (repaired[1] - tuned[1]) / (base[1] - tuned[1]),
  ];
  console.log(`On NTREX it keeps ${percent(kept)} and undoes ${percent(undone)}: ${JSON.stringify(scores)}`);
}
