import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import Papa from 'papaparse';
import { beforeAll, describe, expect, test } from 'vitest';
import { openFragment } from '../../src/report/exports/links';
import { range } from '../../src/common/numbers';
import { reportOf } from '../../src/report/report-of';
import { ebbline, runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { REFERENCE, ROOT, scratch, SHARED } from '../support/paths';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { HOSTILE, hostileResult } from '../support/results/results';
import { readJson, tinyStudy, write } from '../support/studies';

const json = async (...args: string[]) =>
  JSON.parse((await ebbline([...args, '--json'], { XDG_CACHE_HOME: scratch() })).stdout);

test.each(['run', 'report'])('%s reads a folder of predictions', async (command) => {
  expect(await json(command, predictionsFolder(THREE_BY_THREE))).toMatchObject({
    stages: ['1', '2', '3'],
    tasks: ['textvqa', 'gqa', 'vqav2'],
    scores: [
      [80, null, null],
      [85, 60, null],
      [55, 50, 90],
    ],
    average: [80, 72.5, 65],
    forgetting: [null, -5, 20],
  });
});

test('the limits set the exit code, and the verdicts come first', async () => {
  const folder = predictionsFolder({ a: { gqa: 90 }, b: { gqa: 40 }, c: { gqa: 85 } });
  const score = (tuned: string, ...options: string[]) =>
    ebbline(
      [
        'score',
        '--benchmark',
        'GQA',
        '--annotations',
        join(folder, 'annotations1.json'),
        join(folder, 'a-gqa.jsonl'),
        join(folder, `${tuned}-gqa.jsonl`),
        ...options,
      ],
      { XDG_CACHE_HOME: scratch() },
    );
  const failed = await score('b', '--max-forgetting', '10');
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^.*\n\nThe model forgot .*\n.*\n\nForgotten\n {2}"gqa" fell from 90.0/),
    stderr: expect.stringContaining('past the limit'),
  });
  const others = [
    ['b', '--max-forgetting', '60'],
    ['c', '--max-forgetting', '1'],
    ['b', '--max-perplexity-rise', '1'],
    ['b', '--max-forgetting', 'much'],
    ['b', '--learned', 'z=gqa'],
  ];
  expect((await Promise.all(others.map((args) => score(...args)))).map(({ code }) => code)).toEqual([0, 2, 2, 2, 2]);
});

test('stages can be put in order, and a limit that cannot be checked does not pass', async () => {
  const folder = predictionsFolder({ base: { gqa: 90 }, sft: { gqa: 80 }, dpo: { gqa: 40 } });
  expect(await ebbline(['run', folder])).toMatchObject({ code: 2, stderr: expect.stringContaining('--order base,') });
  expect(await json('run', folder, '--order', 'base,sft,dpo')).toMatchObject({
    stages: ['base', 'sft', 'dpo'],
    forgetting: [null, 10, 50],
  });
  const logs = [0, 5].map((shots) =>
    write(`${shots}.json`, { results: { arc: { acc: 0.5 } }, config: { num_fewshot: shots } }),
  );
  expect(await ebbline(['report', ...logs, '--max-forgetting', '2'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the limit cannot be checked on "arc"'),
  });
});

test('a rise in perplexity passes its limit, and the control repeats it at a higher precision', async () => {
  const study = tinyStudy({ precision: 'q4' });
  study.tasks = [{ name: 'text', benchmark: 'perplexity', data: 'ebbline:passages', limit: 12, window: 32 }];
  const sound = { name: 'a', model: study.stages[0].model };
  const stages = [{ ...study.stages[1], learned: [], after: undefined }, sound].sort((a, b) =>
    a.name.localeCompare(b.name),
  );
  const run = (order: object[], precision = 'q4') =>
    ebbline([
      'run',
      write('s.json', { ...study, precision, stages: order }),
      '--json',
      '--cache',
      scratch(),
      '--check-rounding',
      '--max-perplexity-rise',
      '1',
    ]);
  const both = await Promise.all([run(stages), run(stages.toReversed())]);
  expect(both.map(({ code }) => code).sort()).toEqual([0, 1]);
  const [{ control, difference }] = JSON.parse(both[0].stdout).findings;
  const finer = await runJson(
    write('s.json', { ...study, precision: 'q8', stages, tasks: [{ ...study.tasks[0], limit: 10 }] }),
    scratch(),
  );
  expect(control).toMatchObject({ items: 10, survives: true, finer: expect.closeTo(finer.findings[0].difference) });
  expect(control.finer).not.toBe(difference);
});

describe('exports keep names and answers as text', () => {
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  let folder: string;
  beforeAll(async () => {
    folder = scratch();
    expect(await ebbline(['report', write('r.json', hostileResult()), '--export', folder])).toMatchObject({ code: 0 });
  });

  test('in HTML and SVG', () => {
    const figures = readdirSync(folder).filter((name) => name.endsWith('.svg'));
    expect(figures).toEqual(
      expect.arrayContaining(['scores.svg', 'average.svg', 'forgetting.svg', 'matrix-change.svg', 'task-1.svg']),
    );
    for (const name of ['report.html', ...figures])
      expect(read(name), name).not.toMatch(/<script|var\(|light-dark|https?:(?!\/\/www.w3.org)/);
    for (const name of figures) expect(read(name.replace('svg', 'png')).slice(1, 4)).toBe('PNG');
    expect(
      [...parseHTML(read('report.html')).document.querySelectorAll('tr > th:first-child')].map(
        (cell) => cell.textContent,
      ),
    ).toEqual(['Stage', ...HOSTILE]);
  });

  test('in CSV and Markdown', () => {
    const defused = HOSTILE.map((name) => name.replace(/^=/, "'="));
    expect(Papa.parse(read('matrix.csv').trim(), { header: true }).data.map(({ stage }) => stage)).toEqual(defused);
    expect([
      ...new Set(Papa.parse(read('items.csv').trim(), { header: true }).data.map(({ answer }) => answer)),
    ]).toEqual(defused);
    expect(read('table.md')).toContain('| \\<script\\>x()\\</script\\> |');
    expect(
      read('table.md')
        .split('\n')
        .slice(0, 5)
        .map((line) => line.replace(/\\./g, '').split('|').length),
    ).toEqual(Array(5).fill(8));
  });

  test('in the link, the result and the matrix, which all open again', async () => {
    const { scores, forgetting } = reportOf(hostileResult());
    const linked = reportOf((await openFragment(read('link.txt').split('\n')[0])).result);
    expect([linked.study.stages.map(({ name }) => name), linked.scores, linked.forgetting]).toEqual([
      HOSTILE,
      scores,
      forgetting,
    ]);
    await expect(openFragment(read('link.txt').split('\n')[0].slice(0, -9))).rejects.toThrow('This link is cut off');
    expect(read('link.txt')).not.toContain('localhost');
    for (const name of ['result.json', 'matrix.csv', 'link.txt'])
      expect(await json('report', join(folder, name))).toMatchObject({ scores });
  });

  describeWith(['latex'], 'in LaTeX', () => {
    test('which compiles', () => {
      write(
        'paper.tex',
        '\\documentclass{article}\\usepackage{booktabs}\\begin{document}\\input{table}\\end{document}',
        folder,
      );
      expect(
        execFileSync('pdflatex', ['-interaction=nonstopmode', '-halt-on-error', 'paper.tex'], {
          cwd: folder,
          stdio: 'pipe',
        }).toString(),
      ).toContain('Output written');
      expect(read('table.tex')).toContain('{[}50\\% a\\_b\\textbackslash{}c');
    });
  });
});

test('a program outside the checkout can use the library, with its types', () => {
  const folder = scratch();
  mkdirSync(join(folder, 'node_modules/ebbline'), { recursive: true });
  for (const name of ['package.json', 'lib'])
    cpSync(join(ROOT, name), join(folder, 'node_modules/ebbline', name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules/valibot'), join(folder, 'node_modules/valibot'));
  write(
    'use.mts',
    `import { evaluate, parseStudy, readFiles, reportOf, vqaScorer, type Study } from 'ebbline';
    import type { nodePlatform } from 'ebbline/node';
    const study: Study = parseStudy('{stages: [{name: "a", model: "b/c"}], tasks: [{name: "t", benchmark: "gqa"}]}');
    // @ts-expect-error
    const wrong: 'q2' = study.precision;
    const run = async (open: typeof nodePlatform) =>
      evaluate(study, await open({ device: 'wasm' }), { onUpdate: ({ progress }) => progress.share.toFixed() });
    const { forgetting } = reportOf(await readFiles([{ name: 'm.csv', text: 'stage,a,b\\na,80,\\nb,60,70' }]));
    console.log(wrong, forgetting[1], vqaScorer(['a cat', 'cat', 'cat', 'cat'], 'evalai')('Cat.').score);`,
    folder,
  );
  execFileSync(
    process.execPath,
    [join(ROOT, 'node_modules/typescript/bin/tsc'), '--strict', '--module', 'nodenext', 'use.mts'],
    { cwd: folder, stdio: 'inherit' },
  );
  expect(execFileSync(process.execPath, ['use.mjs'], { cwd: folder }).toString()).toBe('q8 20 100\n');
});

describeWith(['shared'], 'real predictions', () => {
  test('the Qwen pair on TextVQA, with the items that changed', async () => {
    const [annotations, ...files] = [
      'TextVQA_0.5.1_val.json',
      ...['zero_shot', 'finetuned'].map((name) => `qwen2.5-vl.${name}.first500.jsonl`),
    ].map((name) => join(SHARED, 'data/multimodal/textvqa', name));
    const { stages, scores, items, findings } = await json(
      'score',
      '--benchmark',
      'textvqa',
      '--annotations',
      annotations,
      ...files,
    );
    expect([stages, scores]).toEqual([
      ['zero_shot', 'finetuned'],
      [[expect.closeTo(66.96)], [expect.closeTo(73.44)]],
    ]);
    const gained = range(500).filter((item) => items[1][0][item].score > items[0][0][item].score);
    expect(findings).toMatchObject([{ verdict: 'better', test: { gained: gained.length } }]);
  });
});

describeWith(['hub', 'shared'], 'SmolVLM against transformers', () => {
  test('the vision study has parity', async () => {
    const texts = ({ items }) => items.flat(2).map(({ text }) => text);
    const [found, wanted] = [
      texts(await runJson(join(REFERENCE, 'vision.study.json'), scratch())),
      texts(readJson(join(REFERENCE, 'vision.expected.json'))),
    ];
    expect(wanted.filter((text, item) => text === found[item]).length).toBeGreaterThanOrEqual(0.9 * wanted.length);
  });
});
