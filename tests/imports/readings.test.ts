/** No table or log is guessed at: it gives its right value, or a question whose flag then gives it. */
import { Command } from 'commander';
import fc from 'fast-check';
import Papa from 'papaparse';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { withOutputOptions, withReadingOptions } from '../../src/cli/output';
import { reportCommand } from '../../src/cli/report';
import { blobFile } from '../../src/data/files';
import { reportFilesAmong } from '../../src/imports/files';
import { OpenQuestions } from '../../src/imports/questions';
import { readFiles, reportOf, verdictsOf, type Answers } from '../../src/library';
import { compareTotals } from '../../src/metrics/statistics/samples';
import { range } from '../../src/common/numbers';
import { checkResult } from '../../src/result/result';
import { revised } from '../../src/result/revision';
import { casePath, CASES } from '../support/results/import-cases';
import { scratch } from '../support/paths';
import { write } from '../support/studies';
import { said } from '../support/results/verdicts';

// Each report listens for a closed pipe.
process.stdout.setMaxListeners(0);

afterEach(() => {
  vi.restoreAllMocks();
  process.exitCode = 0;
});

/** What `ebbline report` prints, in this process. */
async function printed(...args: string[]): Promise<string> {
  let text = '';
  const keep = (chunk, done) => ((text += chunk), done?.(), true);
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockImplementation(keep));
  const command = withReadingOptions(withOutputOptions(new Command())).argument('<files...>').action(reportCommand);
  await command.parseAsync(args, { from: 'user' }).finally(() => spies.forEach((spy) => spy.mockRestore()));
  return text;
}

const json = async (...args: string[]) => JSON.parse((await printed(...args, '--json')).split('\n')[0]);
const table = async (text: string, answers?: Answers) => reportOf(await readFiles([{ name: 't.csv', text }], answers));
const names = (entries) => entries.map(({ name }) => name);

test.each(Object.entries(CASES))('%s', async (name, { says, tasks, average, forgetting, asks }) => {
  const args = [casePath(name), ...(asks?.flag ?? [])];
  if (asks) await expect(printed(args[0])).rejects.toThrow(new RegExp(`${asks.text}[^]*${asks.flag.join(' ')}`));
  const [text, found] = [await printed(...args), await json(...args)];
  for (const sentence of says) expect(text).toMatch(sentence);
  const near = (values) => values.map((value) => value && expect.closeTo(value, 1));
  expect({ ...found, tasks: found.tasks.filter((_, task) => !found.provenance.tasks[task].isPart) }).toMatchObject({
    ...(tasks && { tasks }),
    ...(average && { average: near(average) }),
    ...(forgetting && { forgetting: near(forgetting) }),
  });
});

test.each([
  ['tables/empty-row.csv', 2],
  ['logs/other-settings', 2],
  ['logs/part-of-a-group', 1],
  ['tables/error-rate.csv', 1],
])('%s does not pass a limit', async (name, code) => {
  await printed(casePath(name), '--max-forgetting', '2');
  expect(process.exitCode).toBe(code);
});

describe('a table', () => {
  test.each([
    [
      ',x,y\nllama,50,60\nours,40,70',
      '--rows tasks',
      { rows: 'tasks' },
      {
        scores: [
          [50, 40],
          [60, 70],
        ],
      },
    ],
    [
      'model,base,sft\nmmlu,50,60\narc,40,70',
      '--rows tasks',
      { rows: 'tasks' },
      {
        scores: [
          [50, 40],
          [60, 70],
        ],
      },
    ],
    [
      'model,arc,aime\nbase,60,0.5\nsft,50,0.2',
      '--scale points',
      { scale: 'points' },
      {
        scores: [
          [60, 0.5],
          [50, 0.2],
        ],
      },
    ],
    [
      'model,arc\ndpo,30\nsft,40\nbase,60',
      '--order base,sft,dpo',
      { order: ['base', 'sft', 'dpo'] },
      { forgetting: [null, 20, 30] },
    ],
    ['model,arc,ASR\nbase,60,5\nsft,60,40', '--lower-is-better ASR', { lowerIsBetter: ['ASR'] }, { average: [60, 60] }],
    [
      'stage,a,b\nT0,80,10\nT1,60,70',
      '--learned T0=a --learned T1=b',
      {
        learned: [
          ['T0', ['a']],
          ['T1', ['b']],
        ],
      },
      { forgetting: [null, 20] },
    ],
    [
      'x,y\n60.5,40\n50.5,20',
      '--learned 1=x,y --learned 2=',
      {
        learned: [
          ['1', ['x', 'y']],
          ['2', []],
        ],
      },
      { forgetting: [null, 15] },
    ],
  ])('%j raises a question that %s settles', async (text, flag, answers, wanted) => {
    await expect(table(text)).rejects.toThrow(flag);
    expect(await table(text, answers as Answers)).toMatchObject(wanted);
  });

  test.each([
    ['steps that descend', 'step,arc\n200,40\n100,50\n0,60'],
    ['checkpoints in the alphabet’s order', 'model,arc\ncheckpoint-1000,40\ncheckpoint-200,50\nbase,60'],
    ['checkpoints as columns', 'task,checkpoint-100,checkpoint-200,checkpoint-300\narc,60,50,40'],
    ['steps as columns', 'benchmark,0,100,200\narc,60,50,40'],
    [
      'training rows between the evaluations',
      'epoch,step,train_loss,arc\n0.1,1,,60\n0.5,5,2.2,\n1,10,2.1,\n1,10,,50\n2,20,,40',
    ],
    ['a column of changes', 'Task,Before,Halfway,After,Δ\narc,60,50,40,-20'],
    ['a row of units', 'model,arc\n,[%]\nbase,60\nsft,50\ndpo,40'],
    [
      'its scores first, a total and a name in two cases',
      'score,task,model\n60,arc,base\n,arc,BASE\n50,arc,sft\n40,arc,dpo\n150,arc,Total',
    ],
    ['a row of changes', 'model,arc\nbase,60\nsft,50\ndpo,40\nDelta,-20'],
    ['tasks under any heading', 'model,subject,score\nbase,law,60\nsft,law,50\ndpo,law,40'],
    ['a task that ends as a tuned model does', ',llama,mid,ours\nxnli_it,60,50,40'],
    ['one model at several steps', 'model,step,arc\nm,0,60\nm,100,50\nm,200,40'],
    ['a metric for each row', 'step,metric,value\n0,arc,0.6\n0,lr,0.001\n1,arc,0.5\n2,arc,0.4'],
  ])('with %s is one training run', async (_, text) => {
    expect(await table(text)).toMatchObject({ scores: [[60], [50], [40]], forgetting: [null, 10, 20] });
  });

  test('of a trainer’s history, saved by pandas, gives its evaluations', async () => {
    const text = ',loss,step,eval_loss,eval_accuracy\n0,2.5,10,,\n1,,10,1.5,0.6\n2,2.0,15,,\n3,,20,1.75,0.4';
    expect((await table(text)).scores).toEqual([
      [1.5, 60],
      [1.75, 40],
    ]);
  });

  test('pairs its numbered rows with its columns, whatever row follows them', async () =>
    expect((await table('stage,A,B\nT1,80,10\nT2,60,70\nJoint,80,75')).forgetting).toEqual([null, 20, -2.5]));

  test('with two scores for one cell is refused', () =>
    expect(table('model,seed,arc\nbase,1,60\nbase,2,62')).rejects.toThrow(
      't.csv, line 3: "base" has a second score on "arc"',
    ));

  test('with a column of methods holds rivals', async () => {
    const { study, forgetting } = await table('method,stage,a,b\nplain,a,80,\n,b,50,70\nreplay,a,80,\n,b,75,70');
    expect([names(study.stages), forgetting]).toEqual([
      ['a', 'plain: b', 'replay: b'],
      [null, 30, 5],
    ]);
  });

  test('whose rows have other shots gets no verdict', async () =>
    expect(Object.keys(said(await table('model,shots,arc\nbase,5,60\nsft,0,40')))).toEqual(['Not compared']));

  test('keeps HumanEval and HumanEval+ apart beside a rival', async () => {
    const files = ['HumanEval', 'HumanEval+'].map((task, at) => ({
      name: `${at}.csv`,
      text: `model,${task}\nbase,60\nsft,50`,
    }));
    expect(names((await readFiles(files)).study.tasks)).toEqual(['HumanEval', 'HumanEval+']);
  });

  test('that the harness printed is one stage, with its errors and directions', async () => {
    const text = (acc: number, wer: number) =>
      `|Tasks|Version|Filter|n-shot|Metric|   |Value |   |Stderr|\n|--|--:|--|--:|--|---|--:|---|--:|\n` +
      `|talk|1|none|0|acc|↑|${acc}|±|0.01|\n| | |none|0|slips|↓|${wer}|±|0.01|\n`;
    const report = reportOf(
      await readFiles([
        { name: 'base.md', text: text(0.6, 0.1) },
        { name: 'ours.md', text: text(0.4, 0.2) },
      ]),
    );
    expect(said(report).Forgotten).toEqual([
      expect.stringContaining('−20.0 (−22.8'),
      expect.stringContaining('+10.00 (+7.23'),
    ]);
  });

  test('can be renamed and marked, and is turned after it was stored', async () => {
    const result = await readFiles([{ name: 'own/folder/t.csv', text: 'stage,a,b\na,80,10\nb,60,70' }]);
    const stored = JSON.stringify(
      revised(result, { rename: { kind: 'task', from: 'a', to: 'c' }, lowerIsBetter: ['b'] }),
    );
    expect(reportOf(checkResult(JSON.parse(stored), 'saved'))).toMatchObject({
      average: [80, 60],
      forgetting: [null, 20],
    });
    expect((await json(write('result.json', stored), '--rows', 'tasks')).scores).toEqual([
      [80, 60],
      [10, 70],
    ]);
    expect(() => revised(result, { rename: { kind: 'stage', from: 'a', to: 'b' } })).toThrow('a name of its own');
  });
});

test('data with a column of numbers is not taken for a table of scores', async () => {
  const texts = [
    'premise,hypothesis,gold\nA cat sleeps.,It rests.,0\nIt rains.,It is dry.,2',
    'sentence,label\nGood.,1\nBad.,0',
  ];
  expect(await reportFilesAmong(texts.map((text, at) => blobFile(`${at}.csv`, new Blob([text]))))).toEqual([]);
});

describe('logs', () => {
  const log = (args: string, acc: number, rest: object = {}) => ({
    results: { arc: { 'acc,none': acc, 'acc_stderr,none': 0.01 } },
    config: { model_args: args },
    ...rest,
  });
  function folderOf(...logs: object[]): string {
    const folder = scratch();
    logs.forEach((one, at) => write(`results_2026-01-0${at + 1}T00-00-00.1.json`, one, folder));
    return folder;
  }

  test.each([
    ['an adapter’s base', 'pretrained=z/llama,peft=a/finance', 'pretrained=z/llama'],
    ['step numbers', 'pretrained=m,revision=step1000', 'pretrained=m,revision=step200'],
    ['a name that says base', 'pretrained=a/finance', 'pretrained=z/base'],
    ['a name that adds a tuning', 'pretrained=bert-base-sft', 'pretrained=bert-base'],
  ])('are put in order by %s, against their times', async (_, later, earlier) => {
    expect((await json(folderOf(log(later, 0.4), log(earlier, 0.6)))).scores).toEqual([[60], [40]]);
  });

  test('keep an order that was typed, but not a wildcard’s against their names', async () => {
    const folder = scratch();
    const [a, z] = [
      write('a.json', log('pretrained=tuned', 0.4), folder),
      write('z.json', log('pretrained=base', 0.6), folder),
    ];
    const other = write('b.json', log('pretrained=other', 0.5), folder);
    expect([(await json(a, z)).stages, (await json(other, a)).stages]).toEqual([
      ['base', 'tuned'],
      ['other', 'tuned'],
    ]);
  });

  test('of a trial with few items give way to the run that compares', async () => {
    const limited = (args: string, acc: number, limit: number | null) =>
      log(args, acc, { config: { model_args: args, limit } });
    const logs = [
      limited('pretrained=base', 0.6, null),
      limited('pretrained=base', 0.9, 10),
      limited('pretrained=sft', 0.4, null),
    ];
    expect((await json(folderOf(...logs))).forgetting).toEqual([null, 20]);
  });

  test('of one path with far different scores are not taken for reruns', () =>
    expect(printed(folderOf(log('pretrained=out', 0.6), log('pretrained=out', 0.3)))).rejects.toThrow(
      'In which order',
    ));

  test.each([
    ['template', { chat_template_sha: 'abc' }],
    ['token limit', { configs: { arc: { generation_kwargs: { max_new_tokens: 16 } } } }],
    ['sampling', { config: { model_args: 'pretrained=sft', gen_kwargs: 'temperature=0.7' } }],
  ])('whose %s differs get no verdict', async (aspect, change) => {
    const { findings, warnings } = await json(
      folderOf(log('pretrained=base', 0.6), log('pretrained=sft', 0.3, change)),
    );
    expect([findings, warnings]).toEqual([[], [expect.stringContaining(`differ in their ${aspect}.`)]]);
  });

  test('keep a second metric, and judge each form of one metric once', async () => {
    const results = (acc: number, perplexity: number) => ({ results: { t: { acc, acc_norm: acc, perplexity } } });
    const { tasks, findings } = await json(
      folderOf(log('pretrained=base', 0, results(0.6, 4)), log('pretrained=sft', 0, results(0.5, 5))),
    );
    expect(tasks).toEqual(['t', 't (perplexity)', 't (acc)']);
    expect(findings).toMatchObject([
      { task: 0, difference: -10 },
      { task: 1, difference: 25 },
    ]);
  });

  test('of lighteval state which metrics are better when low', async () => {
    const own = (model_name: string, slips: number) => ({
      config_general: { model_name },
      results: { 'talk|0': { slips }, all: { slips } },
      config_tasks: { 'talk|0': { metrics: [{ metric_name: ['slips'], higher_is_better: { slips: false } }] } },
    });
    expect((await json(folderOf(own('base', 8), own('sft', 30)))).verdicts).toEqual([
      expect.stringMatching(/^Worse.*"talk".*rose/),
    ]);
  });

  test('of lighteval are read alike with their keys in any order', async () => {
    const results = Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`suite|task${at}|0`, { acc: 0.5 }]));
    const general = { config_general: { model_name: 'base' } };
    const usual = await json(folderOf({ ...general, results }));
    expect((await json(folderOf({ results, ...general }))).tasks).toEqual(usual.tasks);
    expect(usual.tasks).toHaveLength(100);
  });

  test('of a trainer give its evaluations', async () => {
    const evaluation = (step: number, eval_loss: number, eval_accuracy: number) => ({
      step,
      epoch: 1,
      eval_loss,
      eval_accuracy,
      eval_runtime: 3,
    });
    const log_history = [{ step: 5, loss: 2, grad_norm: 1 }, evaluation(10, 0.5, 0.6), evaluation(20, 0.75, 0.4)];
    expect(await json(write('trainer_state.json', { global_step: 20, log_history }))).toMatchObject({
      stages: ['10', '20'],
      scores: [
        [0.5, 60],
        [0.75, 40],
      ],
      forgetting: [null, 20],
    });
  });
});

test('the unpaired test is the z test', () => {
  // 2 * scipy.stats.norm.sf(2)
  expect(compareTotals({ value: 60, error: 3 }, { value: 50, error: 4 }, false)).toMatchObject({
    error: 5,
    p: expect.closeTo(0.0455003, 6),
  });
});

test('any matrix in any layout gives the same verdicts, or a question that leads to them', async () => {
  const STAGES = [
    (tasks: string[]) => ['Zero-shot', ...tasks.map((task) => `FT on ${task}`)],
    (tasks: string[]) => ['initial', ...tasks.map((_, at) => `After task ${at + 1}`)],
    (tasks: string[]) => tasks,
    () => ['base', 'sft', 'dpo'],
    () => ['checkpoint-50', 'checkpoint-200', 'checkpoint-1000'],
    () => ['llama', 'ours'],
  ];
  type Cell = (stage: number, task: number) => string;
  const cellsOf = (stages: string[], tasks: string[]) => stages.flatMap((_, s) => tasks.map((_, t) => [s, t]));
  const wide = (corner: string) => (stages: string[], tasks: string[], at: Cell) => [
    [corner, ...tasks],
    ...stages.map((name, s) => [name, ...tasks.map((_, t) => at(s, t))]),
  ];
  const turned = (corner: string) => (stages: string[], tasks: string[], at: Cell) =>
    wide(corner)(tasks, stages, (t, s) => at(s, t));
  const LAYOUTS: [rows: Answers['rows'], write: ReturnType<typeof wide>][] = [
    ['stages', wide('model')],
    ['stages', wide('')],
    [
      'stages',
      (...given) => wide('stage')(...given).map((row, line) => [...row, ...(line ? ['7B', '55.5'] : ['size', 'Avg'])]),
    ],
    ['tasks', turned('benchmark')],
    ['tasks', turned('')],
    [
      'tasks',
      (...given) => turned('dataset')(...given).map((row, line) => row.toSpliced(1, 0, line ? 'accuracy' : 'metric')),
    ],
    [
      undefined,
      (stages, tasks, at) => [
        ['model', 'task', 'score'],
        ...cellsOf(stages, tasks).map(([s, t]) => [stages[s], tasks[t], at(s, t)]),
      ],
    ],
    [
      undefined,
      (stages, tasks, at) => [
        ['Dataset', 'Value', 'Checkpoint'],
        ...cellsOf(stages, tasks).map(([s, t]) => [tasks[t], at(s, t), stages[s]]),
      ],
    ],
  ];
  const outcome = (report) => [said(report), report.average, report.forgetting];
  let asked = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray(['MMLU', 'gsm8k', 'HumanEval', 'HumanEval+', 'law', 'Été'], { minLength: 2, maxLength: 4 }),
      fc.constantFrom(...STAGES),
      fc.array(fc.integer({ min: 20, max: 999 }), { minLength: 20, maxLength: 20 }),
      fc.constantFrom(...LAYOUTS),
      fc.constantFrom(
        (n) => String(n / 10),
        (n) => `${n / 10}%`,
        (n) => (n / 1000).toFixed(4),
        (n) => (n / 10).toFixed(2).replace('.', ','),
      ),
      fc.constantFrom(',', ';', '\t', '|'),
      fc.constantFrom('', 'Our results\n\n'),
      async (tasks, stagesOf, numbers, [rows, layout], written, delimiter, title) => {
        const stages = stagesOf(tasks);
        const scores = stages.map((_, s) => range(tasks.length).map((t) => numbers[4 * s + t] / 10));
        const clean = await table(Papa.unparse(wide('stage')(stages, tasks, (s, t) => String(scores[s][t]))));
        expect([names(clean.study.stages), clean.scores]).toEqual([stages, scores]);
        const text =
          title +
          Papa.unparse(
            layout(stages, tasks, (s, t) => written(numbers[4 * s + t])),
            { delimiter },
          );
        const found = await table(text).catch((error) => {
          if (!(error instanceof OpenQuestions)) throw error;
          asked++;
          return table(text, { rows });
        });
        expect(outcome(found), text).toEqual(outcome(clean));
      },
    ),
    { numRuns: 400, seed: 7 },
  );
  expect([asked > 0, asked < 60]).toEqual([true, true]);
});

describe('tables as people publish them', () => {
  const lossesIn = async (text: string, name = 't.csv') =>
    reportOf(await readFiles([{ name, text }])).evidence.findings.map(({ difference }) => Math.round(difference));

  test.each(['Test Error (%)', 'Error Rate (%)', 'Top-1 err.', 'ImageNet-C mCE'])(
    'a rise in %s is worse',
    async (name) => {
      expect(verdictsOf(await table(`model,${name}\nbase,5\nsft,15`))[0].title).toMatch(/^Worse/);
    },
  );

  test("TensorBoard's export is of the tag in its name, and else a question", async () => {
    const text = 'Wall time,Step,Value\n1700000000.1,100,1.2\n1700000100.1,200,5.8';
    const report = reportOf(await readFiles([{ name: 'run-.-tag-eval_loss.csv', text }]));
    expect([names(report.study.tasks), verdictsOf(report)[0].title]).toEqual([
      ['eval_loss'],
      expect.stringMatching(/^Worse/),
    ]);
    await expect(table(text)).rejects.toThrow('--lower-is-better');
  });

  test.each([
    ['steps in millions', 'checkpoint,MMLU\nstep-1M,50\nstep-500k,60', [-10]],
    ['steps that start again', 'epoch,step,MMLU\n1,900,60\n2,100,50', [-10]],
    [
      "a task's own average",
      'benchmark,base,sft\nBBH (average),60,40\nMath overall,50,45\nAvg. score,55,42',
      [-20, -5],
    ],
    ['a column of categories', 'Category,Benchmark,Base,SFT\nGeneral,MMLU,66,60\n,ARC,60,55', [-6, -5]],
  ])('%s', async (_, text, losses) => expect(await lossesIn(text)).toEqual(losses));

  test.each([
    'Benchmark,Llama-3-8B-Instruct,Llama-3-8B\nMMLU,60.1,66.6',
    'Model,MMLU\nMedLlama (ours),55\nLlama-2-7B,62',
    'Name,mmlu/acc\ndpo,0.5\nsft,0.58',
  ])('the newest may stand first in %j', (text) => expect(table(text)).rejects.toThrow('In which order'));
});
