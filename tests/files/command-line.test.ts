/** Saved files, and files past the limits, through the built command line. */
import { appendFileSync, readFileSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { describe, expect, test } from 'vitest';
import { ebbline } from '../support/command';
import { withClaim, withPageClaim } from '../support/parquet';
import { FIXTURES, scratch } from '../support/paths';
import { cleanAnnotations, cleanPredictions, FORMS, sampleNamed, saved } from '../support/saved-files';
import { write } from '../support/studies';

/** Far less than any of the oversized files would take. */
const CAPPED = { NODE_OPTIONS: '--max-old-space-size=128' };
const run = (args: string[]) => ebbline(args, { ...CAPPED, XDG_CACHE_HOME: scratch() });
const score = (annotations: string, predictions: string) => [
  'score',
  '--benchmark',
  'VQAv2',
  '--annotations',
  annotations,
  predictions,
];

const withData = (benchmark: string) => (data: string) => [
  'run',
  write('study.json', {
    stages: [{ name: 's', model: join(FIXTURES, 'models/tied-bf16') }],
    tasks: [{ name: 't', benchmark, data }],
  }),
];
const COMMANDS = {
  study: (path: string) => ['run', path],
  data: withData('multiple_choice'),
  report: (path: string) => ['report', path],
  predictions: (path: string) => score(cleanAnnotations(), path),
  annotations: (path: string) => score(path, cleanPredictions()),
};

describe('as a German Excel saves them, in a folder with # and %', () => {
  const excel = FORMS['all that a German Excel does'];
  const form = { ...excel, file: (name: string) => `#1 100% ${excel.file(name).normalize('NFD')}` };
  const path = (name: string) => saved(sampleNamed(name), form);

  test.each([
    ['a matrix', () => ['report', path('matrix')], sampleNamed('matrix').wanted.scores],
    ['a folder of logs', () => ['report', dirname(path('samples_arc_2026-01-01T00-00-00.1.csv'))], [[62.5]]],
    ['predictions and annotations', () => score(path('annotations.csv'), path('answers.csv')), [[75]]],
  ])('%s give their scores', async (_, args, scores) => {
    const { stdout, stderr } = await run([...args(), '--json']);
    expect(stdout && JSON.parse(stdout).scores, stderr).toEqual(scores);
  });

  test('a study and its data run', async () => {
    const data = path('quiz.csv');
    const text = `\uFEFFMein Lauf\r\n{ "Stages": [{ "Name": "s", "Model": ${JSON.stringify(join(FIXTURES, 'models/tied-bf16'))} }],\r
      "Tasks": [{ "Name": "t", "Benchmark": "Multiple Choice", "Data": "..\\#1 100% Prüfung 2\\quiz.csv" }] }`;
    const { stdout, stderr } = await ebbline([
      'run',
      write('Studie.JSON', text, dirname(data)),
      '--json',
      '--cache',
      scratch(),
    ]);
    expect(stdout && JSON.parse(stdout).items[0][0].map(({ logLikelihoods }) => logLikelihoods.length), stderr).toEqual(
      [2, 2],
    );
  });
});

async function refusal(command: keyof typeof COMMANDS, path: string) {
  const { code, stderr } = await run(COMMANDS[command](path));
  expect(code, stderr).toBe(2);
  return stderr;
}

/** It takes no room on disk, and reading or hashing it would outlast the test. */
function sparse(name: string, opening: string, size = 2e12) {
  const path = write(name, opening);
  truncateSync(path, size);
  return path;
}

const RESULT = '{"format": "ebbline-result/1", "study": ';
const FILES = [
  ['study', 'study.json', '{"stages": ', '10 MB'],
  ['data', 'quiz.jsonl', '{"question": ', '200 MB'],
  ['predictions', 'answers.json', '[{"question_id": ', '200 MB'],
  ['annotations', 'annotations.json', '{"annotations": ', '200 MB'],
  ['report', 'results.json', '{"results": {"arc": ', '200 MB'],
  ['report', 'samples_arc.jsonl', '{"doc_id": 0, "doc": ', '200 MB'],
  ['report', 'result.json', RESULT, '500 MB'],
] as const;

describe('under a memory cap', () => {
  test.each([...FILES, ['report', 'matrix.csv', 'stage,a\n', '10 MB']])(
    '%s refuses a huge %s unread',
    async (command, name, opening, limit) => {
      expect(await refusal(command, sparse(name, opening))).toContain(
        `${name}: at 2000.0 GB it is past the limit of ${limit}.`,
      );
    },
  );

  const deep = '['.repeat(9e6);
  test.each([...FILES, ['data', 'quiz.csv', 'question,answer,choices\nq,A,']])(
    '%s refuses a deeply nested %s',
    async (command, name, opening) => {
      expect(await refusal(command, write(name, opening + deep))).toContain('nested past the limit of 64 levels');
    },
  );

  test.each([
    ['data', 'quiz.csv', () => `question,A,B,answer\n${'q\n'.repeat(6e6)}`, '5,000,000 lines'],
    ['data', 'quiz.csv', () => `question,A,B,answer${',c'.repeat(3000)}\nq,x,y,A`, '2,000 columns'],
    ['predictions', 'answers.jsonl', () => '{}\n'.repeat(6e6), '5,000,000 lines'],
    [
      'annotations',
      'annotations.json',
      () => `{"annotations": [${'{},'.repeat(6e6)}{}]}`,
      '5,000,000 entries in one list',
    ],
    ['report', 'matrix.csv', () => `stage,a\n${'s,1\n'.repeat(2e6)}`, '500 stages'],
  ])('%s refuses a %s of too many parts (%#)', async (command, name, text, limit) => {
    expect(await refusal(command, write(name, text()))).toContain(`: it is past the limit of ${limit}`);
  });

  const parquet = readFileSync(join(FIXTURES, 'datasets/allenai/ai2_arc/ARC-Easy/test-00000-of-00001.parquet'));
  const [group] = parquetMetadata(parquet).row_groups;
  const claiming = (real: bigint, claim: number) => write('t.parquet', withClaim(parquet, Number(real), claim));
  function withHugeFooter() {
    const path = sparse('t.parquet', 'PAR1');
    appendFileSync(path, Buffer.from('\xff\xff\xff\xffPAR1', 'latin1'));
    return path;
  }

  test.each([
    ['data', 'rows', () => claiming(group.num_rows, 1e12), 't.parquet: it is past the limit of 5,000,000 rows'],
    [
      'annotations',
      'column',
      () => claiming(group.columns[1].meta_data.total_uncompressed_size, 1e12),
      'past the limit of 500 MB',
    ],
    [
      'data',
      'page',
      () => write('t.parquet', withPageClaim(parquet, 2e9)),
      't.parquet, unpacked: at 2.0 GB it is past the limit of 500 MB',
    ],
    ['predictions', 'footer', withHugeFooter, 't.parquet, its footer: at 4.3 GB it is past the limit of 100 MB'],
  ])('%s refuses parquet that claims huge %s', async (command, _, path, message) => {
    expect(await refusal(command, path())).toContain(message);
  });
});
