import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { furtherMetrics } from '../../src/report/further';
import { range } from '../../src/common/numbers';
import { reportOf } from '../../src/report/report-of';
import { checkResult } from '../../src/result/result';
import { revised } from '../../src/result/revision';
import { describeWith } from '../support/needs';
import { scratch, SHARED } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { imported } from '../support/results/results';
import { readJson, write } from '../support/studies';

const CLEAN = 'stage,a,b,c\ninitial,50.5,70,10\na,80,40,\nb,85,60,20\nc,55,50,90\n';
const matrix = (text: string, name = 'm.csv') => imported([write(name, text)]);
const essence = ({ study, scores, forgetting }) => ({ stages: study.stages, tasks: study.tasks, scores, forgetting });
const learned = ({ study }) => study.stages.map((stage) => stage.learned.join(''));

describe('a matrix', () => {
  const semicolons = CLEAN.replaceAll(',', ';').replace('.', ',');
  test.each([
    ['semicolons and decimal commas', semicolons],
    ['quoted decimal commas', CLEAN.replace('50.5', '"50,5"')],
    ['per cent signs and tabs', CLEAN.replace(/\d(?=[,\n])/g, '$& %').replaceAll(',', '\t')],
    [
      'a title, empty rows, a note and a BOM',
      `\uFEFFRun 3 of 2026;;;\r\n;;;\r\n${semicolons.replaceAll('\n', '\r\n')}\r\nSource: our own\r\n`,
    ],
    ['an empty first column and no corner', `,,a,b,c\n${CLEAN.replace(/.*\n/, '').replace(/^(?=.)/gm, ',')}`],
    ["R's header", CLEAN.replace('stage,', '')],
    [
      'Markdown',
      CLEAN.replace(/^(.+)$/gm, '| $1 |')
        .replaceAll(',', ' | ')
        .replace('\n', '\n|:--|--:|--:|--:|\n')
        .replace('85', '**85**'),
    ],
    ['summary columns', CLEAN.replace(/\n/g, ',1,2\n').replace('c,1,2', 'c,AA,bwt')],
    [
      'settings and a mean',
      CLEAN.replace(/\n/g, ',500,2.1,60\n').replace('c,500,2.1,60', 'c,step,train_loss,Avg. Acc'),
    ],
    [
      "pandas' index",
      CLEAN.trim()
        .split('\n')
        .map((line, row) => `${row ? row - 1 : ''},${line}`)
        .join('\n'),
    ],
    ['an error in a summary', CLEAN.replace(/\n/g, ',#DIV/0!\n').replace('c,#DIV/0!', 'c,Average')],
    ['a title with more commas than the header', `Ours, tuned, one seed, test split, no shots\n${semicolons}`],
    ['fractions', CLEAN.replace(/[\d.]+/g, (value) => String(value / 100))],
    ['dashes and error bars', CLEAN.replace('40,', '40 ± 1.2,–')],
  ])('with %s reads as the clean one', async (_, text) => {
    expect(essence(await matrix(text))).toEqual(essence(await matrix(CLEAN)));
  });

  test('gives A_t and F_t, and says that it has no error bars', async () => {
    const { average, forgetting, warnings } = await matrix(CLEAN);
    expect([average, forgetting]).toEqual([
      [null, 80, 72.5, 65],
      [null, null, -5, 20],
    ]);
    expect(warnings).toEqual([expect.stringContaining('no error bars')]);
  });

  test('any numbers come back as they were written', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.array(fc.integer({ min: 200, max: 9999 }), { minLength: 2, maxLength: 2 }), {
          minLength: 1,
          maxLength: 4,
        }),
        fc.constantFrom(';', '\t', '|'),
        async (rows, separator) => {
          const text = [
            ['', 'x', 'y'],
            ...rows.map((row, stage) => [
              `s${stage + 1}`,
              ...row.map((value) => String(value / 100).replace('.', ',')),
            ]),
          ];
          expect((await matrix(text.map((row) => row.join(separator)).join('\n'))).scores).toEqual(
            rows.map((row) => row.map((value) => value / 100)),
          );
        },
      ),
      { numRuns: 30 },
    ));

  test.each([
    ['stage,a,b\n0,5,5\n1,6,6\n2,7,7', ['', 'a', 'b']],
    ['stage,a,b,c\nfirst,5,5,5\nsecond,6,6,6', ['abc', '']],
    ['stage,a,b\nbase,5,5\ntuned,6,6', ['ab', '']],
    ['stage,a,b\nafter B,5,5\nafter A,6,6', ['b', 'a']],
    ['stage,a,b\nbase,5,5\nA,6,6\nA + B,7,7', ['', 'a', 'b']],
    ['stage,a,b\nbase,5,5\nwithout a,6,6', ['ab', '']],
    ['epoch,a,b\n1,5,5\n2,6,6', ['ab', '']],
    ['stage,a,b,c\ns1,80,,\ns2,60,70,\ns3,50,60,', ['a', 'b', 'c']],
    ['Task1,Task2\n80,10\n60,70', ['Task1', 'Task2']],
    [',0,1\n0,0.8,\n1,0.6,0.7', ['0', '1']],
    ['a,b\n5.5,\n6.5,6', ['a', 'b']],
  ])('%j pairs rows with columns', async (text, wanted) => expect(learned(await matrix(text))).toEqual(wanted));

  test.each([
    [CLEAN.replace('85', '8S'), 'm.csv, line 4: "8S" under "a" is not a number'],
    [CLEAN.replace('50.5', '50,5'), 'line 2: it has 5 cells under 4 headings. With decimal commas'],
    [CLEAN.replace('b,c', 'b,B'), 'two columns are named "B"'],
    ['stage;ppl\na;950\nb;1,250', 'may mark thousands or decimals'],
    ['just words\nand more', 'holds no table of scores'],
    [
      `stage,a\n${range(501)
        .map((row) => `s${row},1`)
        .join('\n')}`,
      'past the limit of 500 stages',
    ],
  ])('a fault is named: %#', (text, message) => expect(matrix(text)).rejects.toThrow(message));

  test.each([
    ['one cell', CLEAN.replace('85', '#DIV/0!'), 'line 4: "#DIV/0!" under "a"'],
    ['a whole column', 'stage,a,b\na,80,#DIV/0!\nb,60,#DIV/0!', 'line 2: "#DIV/0!" under "b"'],
    ['the first row', 'stage;a;b\nbase;#WERT!;#WERT!\na;80,5;10', 'line 2: "#WERT!" under "a"'],
    ['a last row that is set off', `${CLEAN}\nd,Err:502,#NAME?,#REF!`, 'line 7: "Err:502" under "a"'],
    ['a stage’s name', CLEAN.replace('b,85', '#REF!,85'), 'line 4: the name "#REF!"'],
  ])('a spreadsheet’s error in %s is refused as one', (_, text, place) =>
    expect(matrix(text)).rejects.toThrow(`m.csv, ${place} is a spreadsheet's error`),
  );

  test.each([
    ['```csv\n', CLEAN, 'm'],
    ['```markdown\n', CLEAN.replaceAll(',', ' | '), 'm'],
    ['~~~\n', CLEAN.replaceAll(',', '\t'), 'm'],
    ['Run three\n```\n', CLEAN, 'Run three'],
  ])('the code fence of %j is no title', async (opening, text, title) => {
    const fenced = await matrix(`${opening}${text}${/[`~]+/.exec(opening)}\n`);
    expect([fenced.study.title, essence(fenced)]).toEqual([title, essence(await matrix(CLEAN))]);
  });

  test('thousands and a CIDEr among fractions keep their size', async () => {
    expect((await matrix('stage\tppl\na\t20.5\nb\t1,250')).scores).toEqual([[20.5], [1250]]);
    expect((await matrix('stage,a,b\na,0.8,1.05\nb,0.4,0.9')).scores).toEqual([
      [80, 105],
      [40, 90],
    ]);
  });

  test('rivals share their base, and can be read anew', async () => {
    const folder = scratch();
    const { study, forgetting } = await imported([
      write('plain.csv', CLEAN, folder),
      write('replay.csv', CLEAN.replace('55', '75'), folder),
    ]);
    expect(study.stages[4]).toMatchObject({ name: 'replay: a', after: 'initial' });
    expect([forgetting[3], forgetting[6]]).toEqual([20, 10]);
    const changed = reportOf(
      revised((await matrix(CLEAN)).result, {
        order: [0, 1, 3, 2],
        learned: [
          ['c', ['b']],
          ['b', []],
        ],
      }),
    );
    expect([learned(changed), changed.forgetting]).toEqual([
      ['', 'a', 'b', ''],
      [null, null, 25, -7.5],
    ]);
  });
});

describe('logs', () => {
  const log = (prompt: string, right: number) =>
    write(
      'samples_quiz_2026-01-01T00-00-00.1.jsonl',
      jsonLines(
        range(40).map((doc_id) => ({
          doc_id,
          target: 'x',
          arguments: [[prompt + doc_id, {}]],
          resps: [['x']],
          exact_match: Number(doc_id < right),
        })),
      ),
    );

  test('get the same paired statistics', async () => {
    expect((await imported([log('Q', 35), log('Q', 15)])).evidence.findings).toMatchObject([
      { verdict: 'forgotten', difference: -50, test: { lost: 20 } },
    ]);
  });

  test('whose prompts differ get a warning, and the gap is not called forgetting', async () => {
    const { warnings, forgetting, evidence } = await imported([log('Q', 35), log('Frage', 15)]);
    expect([warnings, forgetting, evidence.findings]).toEqual([
      [expect.stringContaining('differ in their prompts')],
      [null, null],
      [],
    ]);
  });

  test.each([
    ['shots', { num_fewshot: 5 }],
    ['items', { limit: 10 }],
  ])('whose %s differ are not compared', async (aspect, change) => {
    const results = (pretrained: string, config: object) =>
      write('r.json', {
        results: { arc: { acc: 0.5 } },
        config: { model_args: { pretrained }, num_fewshot: 0, limit: null, ...config },
      });
    const { warnings, forgetting } = await imported([results('a', {}), results('b', change)]);
    expect([warnings.join(), forgetting]).toEqual([
      expect.stringContaining(`"a" and "b" differ in their ${aspect}`),
      [null, null],
    ]);
  });

  const totals = (pretrained: string, results: object = { arc: { acc: 0.5 } }) =>
    write('r.json', { results, config: { model_args: { pretrained } } });
  const names = ({ study }) => study.stages.map(({ name }) => name);

  test('sort by step only within one training, with its base first and its end last', async () => {
    expect(names(await imported(['b/checkpoint-3000', 'a/checkpoint-500'].map((model) => totals(model))))).toEqual([
      'checkpoint-3000',
      'checkpoint-500',
    ]);
    expect(
      names(
        await imported(
          ['run/final', 'run/checkpoint-1000', 'llama-base', 'run/checkpoint-500'].map((model) => totals(model)),
          false,
        ),
      ),
    ).toEqual(['llama-base', 'checkpoint-500', 'checkpoint-1000', 'final']);
  });

  test('put any share in points, and keep error rates and large sums out of the mean', async () => {
    const { study, scores, average } = await imported([
      totals('a', { truth: { mc1: 0.4 }, speech: { wer: 0.1 }, mme: { mme_score: 350 } }),
    ]);
    expect([study.tasks.map(({ name }) => name), scores, average]).toEqual([
      ['truth', 'speech', 'mme'],
      [[40, 10, 350]],
      [40],
    ]);
  });

  test('with odd values are read, and their result opens again', async () => {
    const line =
      '{"doc_id": 0, "doc": {"x": NaN}, "arguments": [], "filtered_resps": [["-inf", "False"], ["-1", "True"]], "acc": 1}';
    const { result } = await imported([write('samples_x.jsonl', line)]);
    expect(reportOf(checkResult(JSON.parse(JSON.stringify(result)), 'saved')).scores).toEqual([[100]]);
  });

  test('named by stage and task give a matrix', async () => {
    const folder = scratch();
    const report = await imported(
      ['1-textvqa', '2-textvqa', '2-gqa'].map((name) =>
        write(`${name}.jsonl`, { doc_id: 0, input: name.slice(2), filtered_resps: 'x', exact_match: 1 }, folder),
      ),
    );
    expect([names(report), learned(report)]).toEqual([
      ['1', '2'],
      ['textvqa', 'gqa'],
    ]);
  });

  test('of lmms-eval give their items, and captions are scored again', async () => {
    const folder = scratch();
    const captions = ['a red kite over the beach', 'two cats sleep on chairs'];
    const { scores, cells } = await imported([
      write(
        '20260101_120000_results.json',
        {
          results: {
            textvqa_val: { 'exact_match,none': 0.6, 'submission,none': null },
            flickr30k_test: { 'flickr_Bleu_4,none': 1, 'flickr_CIDEr,none': 10 },
          },
        },
        folder,
      ),
      write(
        '20260101_120000_samples_textvqa_val.jsonl',
        jsonLines(
          [0.9, 0.3].map((exact_match, doc_id) => ({
            doc_id,
            input: 'What?',
            target: 'x',
            filtered_resps: 'x',
            exact_match,
          })),
        ),
        folder,
      ),
      write(
        '20260101_120000_samples_flickr30k_test.jsonl',
        jsonLines(
          captions.map((text, doc_id) => ({
            doc_id,
            input: 'Caption.',
            filtered_resps: [text],
            flickr_CIDEr: { answer: [text], pred: text },
          })),
        ),
        folder,
      ),
    ]);
    expect([scores, cells[0].map(({ total }) => total)]).toEqual([[[60, expect.closeTo(1000), 100]], [2, 2, 0]]);
  });
});

describeWith(['shared'], 'real files', () => {
  const logsIn = (name: string) => {
    const folder = join(SHARED, 'data/text/lm-eval', name);
    return readdirSync(folder, { recursive: true })
      .filter((file) => /\.jsonl?$/.test(file))
      .sort()
      .map((file) => join(folder, file));
  };

  test('the four CoIN matrices, alone and as rivals', async () => {
    const folder = join(SHARED, 'data/multimodal/matrices');
    const files = Object.entries(readJson(join(folder, 'expected.json')).files);
    const near = (value) => value && expect.closeTo(value, 5);
    const rivals = await imported(files.map(([name]) => join(folder, name)));
    for (const [index, [name, wanted]] of files.entries()) {
      const report = await imported([join(folder, name)]);
      expect([report.average.slice(-7), report.forgetting.slice(-7)]).toEqual([
        wanted.A_t.map(near),
        wanted.F_t.map(near),
      ]);
      expect(rivals.forgetting.slice(1 + 7 * index, 8 + 7 * index)).toEqual(wanted.F_t.map(near));
      expect(furtherMetrics(report, report.scores.length - 1)).toMatchObject({
        backwardTransfer: near(wanted.BWT),
        backwardTransferOverAll: near(wanted.BWT_divided_by_T),
        meanAverage: near(wanted.MAA),
        meanWhenLearned: near(wanted.MFT),
      });
    }
  });

  test('the 27 steps of Pythia come in step order, and noise is no loss', async () => {
    const { study, scores, evidence } = await imported(logsIn('v0.3-pythia-160m-steps'), false);
    const steps = study.stages.map(({ name }) => Number(name.replace('step', '')));
    expect([steps.length, steps]).toEqual([27, steps.toSorted((a, b) => a - b)]);
    // Each of MMLU's 57 subjects is too small for a verdict, and wsc flips between its two answers.
    const losses = evidence.findings.filter(({ verdict }) => ['forgotten', 'dipped'].includes(verdict));
    expect(new Set(losses.map(({ task }) => study.tasks[task].name))).toEqual(
      new Set(['wsc', 'lambada_openai', 'lambada_openai (ppl)']),
    );
    expect(scores[26][study.tasks.findIndex(({ name }) => name === 'arc_easy')]).toBeCloseTo(39.6, 1);
  });

  test.each([
    ['v0.3-write-out', 'winogrande', [76.667, 80.667], 300],
    ['v0.4-early', 'winogrande', [25], 4],
    ['v0.4-2024-loglikelihood', 'asdiv', [92], 50],
    ['v0.4-2026-math', 'math_rephrased_full', [0.04], 0],
    ['v0.4-2026-multiple-choice', 'negotiationtom_belief', [45], 20],
    ['v0.4-gemma-2-2b-base-vs-it', 'lambada_openai', [69.8, 64.1], 0],
    ['v0.4-gsm8k-base-vs-tuned', 'gsm8k', [75, 77], 0],
    ['v0.4-gsm8k-small', 'gsm8k', [0], 0],
    ['v0.4.3-groups', 'sciq', [71], 0],
    ['v0.4.8-multilingual', 'arc_challenge', [45.137], 0],
  ])('%s', async (folder, name, wanted, items) => {
    const { study, scores, cells, result } = await imported(logsIn(folder), !folder.includes('gemma'));
    const task = study.tasks.findIndex((one) => one.name === name);
    expect([scores.map((row) => row[task]), cells[0][task].total]).toEqual([
      wanted.map((value) => expect.closeTo(value, 1)),
      items,
    ]);
    expect(reportOf(checkResult(JSON.parse(JSON.stringify(result)), 'saved')).scores).toEqual(scores);
  });

  test.each(['v0.4-gsm8k-base-vs-tuned', 'v0.4-gsm8k-small', 'v0.4-2026-math'])(
    'the samples of %s give items by themselves',
    async (folder) => {
      const { cells } = await imported(logsIn(folder).filter((path) => path.includes('samples_')));
      expect(cells.map(([{ total }]) => total > 0)).not.toContain(false);
    },
  );
});
