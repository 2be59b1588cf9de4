/** What only one kind of file meets: the habits of its editors, and the forms that are ambiguous. */
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { readStudyFile, studyOfPredictions, tablesIn, withItsSamples } from '../../src/cli/inputs';
import { diskFile } from '../../src/data/disk-node';
import { matchByPath } from '../../src/data/drop';
import { blobFile } from '../../src/data/files';
import { readTable } from '../../src/data/tables/table';
import { reportFilesAmong } from '../../src/imports/files';
import { guessTask } from '../../src/tasks/guess-task';
import { isScoredElsewhere } from '../../src/result/result';
import { parseStudy } from '../../src/study/parse';
import { scratch } from '../support/paths';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { imported, ranHere } from '../support/results/results';
import { cleanAnnotations, sampleNamed, saved } from '../support/saved-files';
import { write } from '../support/studies';
import { prepared } from '../support/tasks';

describe('a study', () => {
  const typed = (top: string, stage = 'model: "a/b"') =>
    parseStudy(
      `{ ${top}\n stages: [{name: "a", model: "a/b"}, {name: "b", model: "a/b"}, {name: "c", ${stage}}],
         tasks: [{name: "t", benchmark: "mmlu"}] }`,
      's.json',
      BENCHMARK_NAMES,
    );

  test.each([
    ['limit: "200",', { limit: 200 }],
    ['limit: 200.0,', { limit: 200 }],
    ['chat: True, similarity: "FALSE", title: None,', { chat: true, similarity: false }],
    ['title: "Rate: 0,5 or none: True", // limit: 1.000', { title: 'Rate: 0,5 or none: True' }],
    ['title: "Gr\\u00f6\\u00dfe \\"x\\"",', { title: 'Größe "x"' }],
  ])('takes %s', (top, wanted) => expect(typed(top)).toMatchObject(wanted));

  test('takes a bare decimal comma', () => {
    expect(typed('', 'merge: {weight: 0,25, method: "linear", of: ["a", "b"]}').stages[2].merge.weight).toBe(0.25);
  });

  test.each(['.\\tuned\\best', 'C:\\runs\\new', 'out\\checkpoint-500'])('keeps the backslashes of %s', (path) => {
    expect([`"${path}"`, JSON.stringify(path)].map((model) => typed('', `model: ${model}`).stages[2].model)).toEqual([
      path,
      path,
    ]);
  });

  test.each([
    ['limit: 1.000,', '"limit" must be a whole number from 1 up, not "1.000". Its mark may part thousands or decimals'],
    ['limit: 1,000,', 'not "1,000". Its mark may part thousands or decimals'],
    ['Limit: 1, LIMIT: 2,', 'unknown field "LIMIT"'],
    ['limit: 5;', "line 1, column 11: invalid character ';'"],
  ])('refuses %s', (top, message) => expect(() => typed(top)).toThrow(message));

  test('refuses a name that may be either of two', () => {
    const text =
      '{stages: [{name: "ab", model: "m"}, {name: "AB", model: "m"}, {name: "c", after: "Ab", model: "m"}], tasks: [{name: "t", benchmark: "mmlu"}]}';
    expect(() => parseStudy(text, 's.json', BENCHMARK_NAMES)).toThrow('"after" names the unknown stage "Ab"');
  });
});

describe('a path', () => {
  const quiz = sampleNamed('quiz.csv');
  const folder = 'Größe été';
  const spellings = [
    [folder.normalize('NFD'), folder],
    [folder, folder.normalize('NFD')],
    [folder, folder.toLowerCase()],
  ];

  test.each(spellings)('finds its file on disk in another spelling (%#)', async (onDisk, named) => {
    const root = scratch();
    saved(quiz, { file: (name) => `${onDisk}/${name}` }, root);
    expect(await quiz.read(join(root, named, quiz.name))).toEqual(quiz.wanted);
  });

  test.each(spellings)('finds its dropped file in another spelling (%#)', (dropped, named) => {
    expect(matchByPath([`./${named}/q.csv`], [{ path: `/top/${dropped}/q.csv` }]).size).toBe(1);
  });

  test('takes the dropped file of its own case, where there are two', () => {
    expect(matchByPath(['./Q.csv'], [{ path: '/q.csv' }, { path: '/Q.csv' }]).get('./Q.csv')).toEqual({
      path: '/Q.csv',
    });
  });

  test('that is an address has its ending before the query', async () => {
    const file = blobFile('https://example.org/news.txt?download=true', new Blob(['One, two.']));
    expect((await readTable(file, [['text']]))[0].cells.get('text')).toBe('One, two.');
  });
});

describe('a matrix', () => {
  const scores = async (text: string) => (await imported([write('m.csv', text)])).scores.flat();

  test.each([
    ['1.234,5', '20,5', 1234.5],
    ['1,234.5', '20.5', 1234.5],
    ['1\u202f234,5', '20,5', 1234.5],
    ['1.234.567', '20', 1234567],
    ['1,250', '20,5', 1.25],
    ['1.250', '20', 1.25],
  ])('reads %s beside %s', async (cell, other, wanted) => {
    expect((await scores(`stage;ppl\na;${cell}\nb;${other}`))[0]).toBe(wanted);
  });

  test.each([
    ['1.250', '20,5', 'line 2: the point in "1.250" may mark thousands or decimals'],
    ['1,250', '2.500', 'line 2: the comma in "1,250" may mark thousands or decimals'],
    ['1e999', '20', 'line 2: "1e999" under "ppl" is not a number'],
  ])('refuses %s beside %s', async (cell, other, message) => {
    await expect(scores(`stage;ppl;x\na;${cell};5\nb;${other};6`)).rejects.toThrow(message);
  });

  test('pairs a row with its column however their accents are stored', async () => {
    const { study } = await imported([write('m.csv', `stage,a,été\n${'été'.normalize('NFD')},5,6\nlater,7,8`)]);
    expect(study.stages[0].learned).toContain('été');
  });

  test.each([
    'model;MMLU (5-shot, acc, en)\nbase;80,5\nsft;60,5',
    'model,lighteval|mmlu|5\nbase,80.5\nsft,60.5',
    'model\t"MMLU\n(5-shot)"\nbase\t80,5\nsft\t60,5\nNote: mean of 3, test, no shots',
  ])('is not split at a sign within a heading: %j', async (text) => expect(await scores(text)).toEqual([80.5, 60.5]));

  test('leaves out a column of remarks', async () => {
    expect(await scores('stage,a,b,Notes\na,80,10,ran twice\nb,60,70,')).toEqual([80, 10, 60, 70]);
  });

  test.each([
    ["a title above pandas' index", 'My run\n,stage,a,b\n0,a,80,10\n1,b,60,70'],
    ['two titles with numbers', 'Results\nSeed,42\nstage,a,b\na,80,10\nb,60,70'],
  ])('reads with %s', async (_, text) => expect(await scores(text)).toEqual([80, 10, 60, 70]));

  test('asks about fractions beside per cent signs', () =>
    expect(scores('stage,a,b\na,80%,0.1\nb,60%,0.7')).rejects.toThrow('The scores of "b" never pass 1'));

  test('with a faulty cell is not passed over beside its rival, as other tables are', async () => {
    const folder = scratch();
    write('plain.csv', 'stage,a,b\na,80,10\nb,60,70', folder);
    write('replay.csv', 'stage,a,b\na,80,10\nb,7O,70', folder);
    write('quiz.csv', 'question,a,b,answer\n1+1,2,3,A\n2+2,3,4,B', folder);
    write('._plain.csv', 'stage,a,b\na,1,1\nb,1,1', folder);
    const found = await reportFilesAmong(await tablesIn(folder));
    expect(found.map(({ label }) => label)).toEqual([join(folder, 'plain.csv'), join(folder, 'replay.csv')]);
  });
});

describe('data', () => {
  const golds = async (benchmark: string, name: string, text: string) =>
    (await prepared({ benchmark, shots: 0, data: write(name, text) })).items.map(({ target }) => target.gold);
  const row = '{"question": "NaN: Infinity", "A": "x", "B": "y", "C": NaN, "answer": "B"}';

  test('may have a space after each comma but those before a quote', async () => {
    const rows = await readTable(blobFile('t.csv', new Blob(['id, text, b\n1,"x, y", z'])), [['text']]);
    expect([...rows[0].cells.values()]).toEqual(['1', 'x, y', 'z']);
  });

  test.each([
    ['q, 1,5, ', ['q', '1,5', '']],
    ['q, 1,5,', ['q', '1,5', '']],
    ['"q, r", 1,5, n', ['q, r', '1,5', 'n']],
    ['q, "1,5", n', ['q', '1,5', 'n']],
    ['q,1,5', ['q', '1', '5']],
    ['q,1,5,', ['q', '1', '5']],
    ['q, a,b', ['q', 'a', 'b']],
  ])('with spaces after its commas reads the row %j', async (line, cells) => {
    const rows = await readTable(blobFile('t.csv', new Blob([`text, answer, note\n${line}`])), [['text']]);
    expect([...rows[0].cells.values()]).toEqual(cells);
  });

  test.each([
    ['labels with decimals', 'xnli', 'd.csv', 'premise;hypothesis;label\np;h;1.0\np;h;2,00', [1, 2]],
    ["Python's NaN", 'multiple_choice', 'd.jsonl', row, [1]],
    ['rows of nulls', 'multiple_choice', 'd.jsonl', `{"question": null}\n${row}\nnull\n{}`, [1]],
    ['the marks of joined files', 'multiple_choice', 'd.jsonl', `\uFEFF${row}\n\uFEFF${row}`, [1, 1]],
    ['line ends of an old Mac', 'multiple_choice', 'd.csv', 'question,A,B,answer\rq,x,y,B\r', [1]],
  ])('may have %s', async (_, benchmark, name, text, wanted) =>
    expect(await golds(benchmark, name, text)).toEqual(wanted),
  );

  test.each([
    [
      'd.jsonl',
      '{"question": "q", "A": "x", "B": "y", "answer": "A", "Answer": "B"}',
      'line 1: two columns are named "answer"',
    ],
    ['d.csv', 'question,A,B,answer\nq,1,5,2,A', 'such as a number with a decimal comma'],
    ['d.csv', 'question, A, B, answer\nq, 1,5, B', 'line 2: a comma between two digits'],
    ['d.csv', 'question;choices;answer\nq;["1.5", "1500"];1,500', 'the answer "1,500" is not one of the 2 choices'],
    ['d.jsonl', `on": "cut off", "answer": "A"}\n${row}`, 'line 1: this is not valid JSON'],
  ])('that is ambiguous is refused (%#)', async (name, text, message) => {
    await expect(golds('multiple_choice', name, text)).rejects.toThrow(message);
  });
});

describe('predictions', () => {
  const scored = (text: string) =>
    ranHere({
      stages: [{ name: 's', outputs: { t: write('p.csv', text) } }],
      tasks: [{ name: 't', benchmark: 'gqa', scorer: 'raw_exact', data: write('a.csv', 'id,answer\n10,1.5\n11,red') }],
    });

  test('may have ids with decimals, under a header in words', async () => {
    const { scores, result } = await scored('Question ID;Answer\n10,0;1.5\n11.0;red');
    expect([scores, isScoredElsewhere(result.provenance)]).toEqual([[[100]], false]);
  });

  test("are refused for a decimal comma that may be a spreadsheet's", async () => {
    await expect(scored('id;answer\n10;1,5\n11;red')).rejects.toThrow(
      'line 2: the answer "1,5" has another decimal mark',
    );
  });

  test('in a folder are of one stage in any case, whatever macOS and Jupyter left there', async () => {
    const folder = predictionsFolder({ Base: { gqa: 80 }, base: { textvqa: 50 }, tuned: { GQA: 60, textvqa: 70 } });
    write('._tuned-gqa.jsonl', new Uint8Array([0, 5, 22, 7, 255]), folder);
    mkdirSync(join(folder, '.ipynb_checkpoints'));
    write('.ipynb_checkpoints/tuned-gqa-checkpoint.jsonl', { question_id: 1, text: 'x' }, folder);
    expect((await ranHere((await studyOfPredictions(folder)).study)).scores).toEqual([
      [80, 50],
      [60, 70],
    ]);
  });

  test.each([
    ['3-gqa.csv', 'question_id,answer\n1,a,b', 'line 2: it has 3 cells'],
    ['3-gqa.json', '[{"question_id": 1, "ans', 'this is not valid JSON'],
    ['3-gqa.xlsx', 'PK', 'this is a workbook'],
  ])('in an unreadable %s are not taken for a cell that was not measured', async (name, text, message) => {
    const folder = predictionsFolder(THREE_BY_THREE);
    rmSync(join(folder, '3-gqa.jsonl'));
    write(name, text, folder);
    await expect(studyOfPredictions(folder)).rejects.toThrow(message);
  });

  test('say which files beside them were passed over', async () => {
    const folder = predictionsFolder(THREE_BY_THREE);
    write('notes.xlsx', 'PK', folder);
    expect((await studyOfPredictions(folder)).notice).toMatch(/Passed over.*notes.xlsx/);
  });
});

describe('a log', () => {
  test('brings its samples in any case', async () => {
    const folder = scratch();
    const path = write('Results_2026-01-01T00-00-00.1.JSON', { results: { arc: { acc: 1 } } }, folder);
    write('Samples_ARC_2026-01-01t00-00-00.1.JSONL', { Doc_ID: 0, Acc: 'TRUE' }, folder);
    const files = await withItsSamples(await diskFile(path, path));
    const { cells, result } = await imported(files.map(({ label }) => label));
    expect([cells[0].map(({ total }) => total), isScoredElsewhere(result.provenance)]).toEqual([[1], true]);
  });

  test('keeps a choice that Python wrote as -Infinity from being the likeliest', async () => {
    const line = '{"doc_id": 0, "filtered_resps": [[-Infinity, false], [-1, true]], "acc": 1}';
    const { result } = await imported([write('samples_x.jsonl', line)]);
    expect(result.responses[0][0][0]).toEqual([{ kind: 'logged', score: 100, accuracy: 100 }]);
  });

  test('whose first item lacks its score is not scored by another metric', async () => {
    const lines = '{"doc_id": 0, "acc": 1, "acc_norm": null}\n{"doc_id": 1, "acc": 1, "acc_norm": 0}';
    await expect(imported([write('samples_x.jsonl', lines)])).rejects.toThrow(
      'line 1: it lacks its "doc_id" or its "acc_norm"',
    );
  });
});

describe.each(['book.xlsx', 'book.XLS', 'book.ods', 'book.numbers'])('the workbook %s', (name) => {
  const quiz = () => saved(sampleNamed('quiz.csv'));
  const inFolder = (path: string) => tablesIn(join(path, '..'));
  test.each([
    ['data', sampleNamed('quiz').read],
    ['shots', (shotData) => prepared({ benchmark: 'multiple_choice', data: quiz(), shotData, shots: 1 })],
    ['questions', (questions) => prepared({ benchmark: 'vqav2', data: cleanAnnotations(), questions })],
    ['predictions', sampleNamed('answers').read],
    ['annotations', sampleNamed('annotations').read],
    ['a matrix or a log', sampleNamed('matrix').read],
    ['a study', readStudyFile],
    ['a dropped file', async (path) => guessTask(await diskFile(path, path), path)],
    ['all that a folder holds', async (path) => reportFilesAmong(await inFolder(path))],
  ])('as %s gets the advice to save or paste it', async (_, read) => {
    await expect(read(write(name, Buffer.from('504b0304ff', 'hex')))).rejects.toThrow(
      /book\.\w+: this is a workbook. Save .*CSV.*paste/,
    );
  });
});
