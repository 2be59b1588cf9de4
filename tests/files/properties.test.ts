/** The parsers that are our own: what was written comes back, and any input gives a value or an input error. */
import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { BENCHMARK_NAMES, BENCHMARKS } from '../../src/benchmarks/benchmarks';
import { blobFile } from '../../src/data/files';
import { readTable } from '../../src/data/tables/table';
import { isInputError } from '../../src/common/errors';
import { readFiles } from '../../src/library';
import { checkNesting } from '../../src/common/limits';
import { readPredictions } from '../../src/tasks/outputs/predictions';
import { reportOf } from '../../src/report/report-of';
import { checkResult } from '../../src/result/result';
import { fileData } from '../../src/tasks/data';
import { captionWords } from '../../src/scoring/treebank';
import { parseStudy } from '../../src/study/parse';
import { jsonLines } from '../support/results/predictions';

const RUNS = { numRuns: 300 };
const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), RUNS);
const fileOf = (name: string, text: string) => blobFile(name, new Blob([text]));

async function readsOrRefuses(read: () => unknown) {
  try {
    await read();
  } catch (error) {
    if (!isInputError(error)) throw error;
  }
}

const madeOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: 'max' }).map((own) => own.join(''));
const MARKS = [...',;\t|"\' \n\r\\{}[]:.-%é😀\uFEFF', '1', '0', '250', 'NaN', 'null'];
const cell = fc.oneof(fc.string({ unit: 'grapheme' }), madeOf(...MARKS));
/** A spreadsheet's line ends within a cell are not kept. */
const sheetCell = cell.map((text) => text.replaceAll('\r', ''));
const saving = fc.record({
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  newline: fc.constantFrom('\n', '\r\n'),
  quotes: fc.boolean(),
  opening: fc.constantFrom('', '\uFEFF', 'A title\n\n'),
});
const sheet = (rows: unknown[], { opening, ...options }) => opening + Papa.unparse(rows, options);

/** Mostly values of the kind that a field has, so that a reader gets past its first check. */
const objectOf = (keys: string[], value) =>
  fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: keys.length, size: 'max' });
const odd = fc.oneof(
  fc.constantFrom(
    0,
    1,
    0.5,
    -1,
    1e308,
    '0',
    'A',
    'a b',
    'True',
    '',
    null,
    [],
    [[]],
    ['x', 'y'],
    [
      [-1, true],
      ['-2', 'False'],
    ],
  ),
  fc.constantFrom(
    { toString: 0 },
    [{ toString: 0 }],
    { answer: [] },
    { answer: ['a'] },
    { text: ['x', 'y'], label: ['A', 'B'] },
  ),
  fc.jsonValue({ maxDepth: 2 }),
);
const NAMES = ['arc', 'ARC', 'group', 'constructor', '__proto__', ''];

describe('a table', () => {
  const rows = (text) => fc.array(fc.record({ id: fc.nat().map(String), text, b: text }), { minLength: 1 });
  const read = async (name: string, text: string) =>
    (await readTable(fileOf(name, text), [['id', 'text']])).map(({ cells }) => Object.fromEntries(cells));

  test('comes back from CSV', () =>
    holds(rows(sheetCell), saving, async (own, how) => void expect(await read('t.csv', sheet(own, how))).toEqual(own)));

  test('comes back from JSON in each layout', () => {
    const layouts = [
      jsonLines,
      JSON.stringify,
      (own) => JSON.stringify(own, null, 2),
      (data) => JSON.stringify({ data }, null, 1),
      (own) => `{"data": [\n${own.map((row) => JSON.stringify(row)).join(',\n')}\n]}`,
      (own) => `{"info": {}\n, "data": ${JSON.stringify(own)}}`,
    ];
    return holds(
      rows(cell),
      fc.constantFrom(...layouts),
      async (own, layout) => void expect(await read('t.json', layout(own))).toEqual(own),
    );
  });

  test('of any text is read or refused', () =>
    holds(
      madeOf(...MARKS, 'id', 'text', '"id"', '"text"', 'id,text\n', '{"data":['),
      fc.constantFrom('t.csv', 't.json', 't.txt', 't'),
      (text, name) => readsOrRefuses(() => read(name, text)),
    ));

  test('of any cells gives items or is refused, by every benchmark', () => {
    const cases = Object.entries(BENCHMARKS).flatMap(([benchmark, { layouts }]) =>
      layouts.map((layout) =>
        fc.tuple(
          fc.constant(benchmark),
          fc.array(fc.record(Object.fromEntries(layout.map((column) => [column, odd]))), {
            minLength: 1,
            maxLength: 2,
          }),
        ),
      ),
    );
    return holds(fc.oneof(...cases), ([benchmark, own]) => {
      const sources = { file: async () => fileOf('t.jsonl', jsonLines(own)) };
      return readsOrRefuses(() => fileData('t.jsonl', { task: { name: 't', benchmark }, sources }));
    });
  });

  test('is refused for its depth just where that passes the limit', () =>
    holds(fc.integer({ min: 60, max: 68 }), cell, async (depth, text) => {
      const json = `${`{${JSON.stringify(text)}:`.repeat(depth)}${JSON.stringify(text)}${'}'.repeat(depth)}`;
      const check = expect(() => checkNesting(json, 't'));
      if (depth > 64) check.toThrow('64 levels');
      else check.not.toThrow();
    }));
});

/** Whatever is accepted must give a report, also after it was saved. */
const reported = (...files: [string, string][]) =>
  readsOrRefuses(async () => {
    const result = await readFiles(files.map(([name, text]) => ({ name, text })));
    const { scores } = reportOf(result);
    expect(scores.flat().filter((score) => score !== null && !Number.isFinite(score))).toEqual([]);
    expect(() => checkResult(JSON.parse(JSON.stringify(result)), 'saved')).not.toThrow();
  });

describe('a matrix', () => {
  test('comes back in any locale', () => {
    const score = fc.option(fc.integer({ min: -1e5, max: 1e9 }).map((value) => value / 100));
    const row = fc.tuple(
      fc.integer({ min: 0, max: 9999 }).map((value) => value / 100),
      score,
      score,
    );
    return holds(
      fc.array(row, { minLength: 1 }),
      saving,
      fc.constantFrom('en', 'de', 'fr', 'bg', 'de-CH'),
      async (rows, how, locale) => {
        const written = (value) => value?.toLocaleString(locale, { minimumFractionDigits: 2 });
        const text = sheet(
          [['stage', 'a', 'b', 'c'], ...rows.map((own, stage) => [`s${stage}`, ...own.map(written)])],
          how,
        );
        expect((await readFiles([{ name: 'm', text }], { scale: 'points', learned: [['s0', []]] })).totals).toEqual(
          rows,
        );
      },
    );
  });

  test('of any cells is reported or refused', () => {
    const own = fc.constantFrom(
      'a',
      'b',
      'A',
      'base',
      'avg',
      'ppl',
      '',
      '-',
      '0',
      '1',
      '0.5',
      '80',
      '1,250',
      '-3',
      '5%',
      '1e99',
      '__proto__',
    );
    const table = fc
      .tuple(fc.array(fc.array(own, { minLength: 1, maxLength: 4 }), { maxLength: 4 }), saving)
      .map(([rows, how]) => sheet(rows, how));
    return holds(fc.array(table, { minLength: 1, maxLength: 2 }), (texts) =>
      reported(...texts.map((text, index) => [`m${index}.csv`, text])),
    );
  });

  test('of any text is reported or refused', () =>
    holds(madeOf(...MARKS, 'stage,a,b\n', 'a,80,5\n', '**'), (text) => reported(['m.csv', text])));
});

describe('a log', () => {
  test('gives back its items and its total', () =>
    holds(fc.array(fc.tuple(fc.boolean(), cell), { minLength: 1 }), fc.boolean(), async (items, hasResults) => {
      const share = items.filter(([isRight]) => isRight).length / items.length;
      const samples = items.map(([isRight, text], doc_id) => ({
        doc_id,
        resps: [[text]],
        exact_match: Number(isRight),
      }));
      const result = await readFiles([
        { name: 'samples_t.jsonl', text: jsonLines(samples) },
        ...(hasResults
          ? [{ name: 'results.json', text: JSON.stringify({ results: { t: { exact_match: share } } }) }]
          : []),
      ]);
      expect(result.responses[0][0].map(([{ score, text }]) => [score === 100, text])).toEqual(items);
      expect(reportOf(result).scores).toEqual([[expect.closeTo(100 * share)]]);
    }));

  test('of any samples is reported or refused', () => {
    const fields = [
      'doc',
      'target',
      'arguments',
      'input',
      'resps',
      'filtered_resps',
      'filter',
      'logit_0',
      'logit_1',
      'acc',
      'exact_match',
      'cider',
    ];
    const line = fc
      .tuple(fc.oneof(fc.nat(2), odd), objectOf(fields, odd))
      .map(([doc_id, rest]) => ({ doc_id, ...rest }));
    return holds(fc.array(fc.array(line, { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 2 }), (logs) =>
      reported(...logs.map((lines, stage) => [`${stage}/samples_t.jsonl`, jsonLines(lines)])),
    );
  });

  test('of any results is reported or refused', () => {
    const results = fc.record(
      {
        results: objectOf(NAMES, objectOf(['acc,none', 'acc_norm', 'word_perplexity', 'wer', ''], odd)),
        config: objectOf(
          ['model_args', 'limit', 'num_fewshot'],
          fc.oneof(odd, objectOf(['pretrained', 'revision'], odd)),
        ),
        group_subtasks: objectOf(NAMES, fc.subarray(NAMES)),
        'n-shot': objectOf(NAMES, odd),
        'n-samples': objectOf(NAMES, objectOf(['effective'], odd)),
      },
      { requiredKeys: ['results'] },
    );
    return holds(fc.array(results, { minLength: 1, maxLength: 2 }), (files) =>
      reported(...files.map((file, stage) => [`${stage}/results.json`, JSON.stringify(file)])),
    );
  });
});

describe('predictions', () => {
  test('come back from a sheet and from JSON lines', () =>
    holds(fc.array(sheetCell, { minLength: 1 }), fc.option(saving, { freq: 2 }), async (texts, how) => {
      const rows = texts.map((answer, question_id) => ({ question_id, answer }));
      const { predictions } = await readPredictions(
        how ? fileOf('p.csv', sheet(rows, how)) : fileOf('p.jsonl', jsonLines(rows)),
      );
      expect(predictions.map(({ names, text }) => [names, text])).toEqual(
        texts.map((text, id) => [[String(id)], text]),
      );
    }));

  test('of any cells are read or refused', () => {
    const row = objectOf(
      ['question_id', 'doc_id', 'doc', 'image', 'prompt', 'text', 'answer', 'filtered_resps', 'error'],
      odd,
    );
    return holds(fc.array(row), (rows) => readsOrRefuses(() => readPredictions(fileOf('p.jsonl', jsonLines(rows)))));
  });
});

describe('a study', () => {
  const read = (text: string) => parseStudy(text, 's.json', BENCHMARK_NAMES);

  test('keeps any title and path that JSON holds', () =>
    holds(fc.oneof(cell, madeOf('.\\', 'C:\\', ': 0,5', ': True', '//', '/*', '"', '\t', 'x')), async (text) => {
      const model = `./${text}x`;
      const study = read(
        JSON.stringify({ title: text, stages: [{ name: 's', model }], tasks: [{ name: 't', benchmark: 'mmlu' }] }),
      );
      expect([study.title, study.stages[0].model]).toEqual([text, model]);
    }));

  test('of any text is read or refused', () =>
    holds(madeOf(...MARKS, '{stages:[', '{name:', 'limit:', '/*', '//'), (text) => readsOrRefuses(() => read(text))));
});

describe('the words of a caption', () => {
  const caption = fc.oneof(
    fc.string({ unit: 'binary' }),
    madeOf(..."aA1 .,'-/@:$&#<>()?!é’", "n't", 'www.', 'Mr', '&amp;', 'http://'),
  );

  test('come back from plain words and punctuation', () =>
    holds(
      fc.array(fc.tuple(fc.stringMatching(/^[bdgkzé]{5,9}$/), fc.constantFrom(' ', ', ', '. ', ' - ', '\n', '; "'))),
      async (parts) => {
        expect(captionWords(parts.flat().join('').toUpperCase())).toEqual(parts.map(([word]) => word));
      },
    ));

  test('are never empty or spaced, and keep every letter and digit in order', () =>
    holds(caption, async (text) => {
      const words = captionWords(text);
      const kept = (own: string) => own.replace(/-[lr][rsc]b-|&\w+;/g, '').replace(/[^a-z\d]/g, '');
      expect(words.filter((word) => !/^\S+$/.test(word))).toEqual([]);
      if (/^[ -~]*$/.test(text)) expect(kept(words.join(' '))).toBe(kept(text.toLowerCase()));
    }));
});

/** A pattern that runs away would take many minutes on these, and so fail by the timeout of all tests. */
describe('a long run of one piece', () => {
  test('is tokenised', () => {
    const piece = fc
      .array(fc.constantFrom(..."aAd1.,'-/@:_&!", 'www.'), { minLength: 1, maxLength: 3 })
      .map((own) => own.join(''));
    fc.assert(
      fc.property(piece, (own) => captionWords(`${own.repeat(2000 / own.length)}( end`).at(-1) === 'end'),
      { numRuns: 60 },
    );
  });

  test.each([' ', '\n', '1', '"', '\\"', ',', '}\n', '{', '*', '/*', ':1', '1,', 'NaN,'])(
    '%j is read or refused as each kind',
    async (piece) => {
      const long = piece.repeat(1e6 / piece.length);
      for (const opening of ['', '{"text": NaN, ']) {
        for (const name of ['t.csv', 't.json']) {
          await readsOrRefuses(() => readTable(fileOf(name, `${opening}${long}x`), [['text']]));
          await readsOrRefuses(() => readFiles([{ name, text: `${opening}${long}x` }]));
        }
        await readsOrRefuses(() => parseStudy(`${opening}${long}x`, 's', []));
      }
    },
  );
});
