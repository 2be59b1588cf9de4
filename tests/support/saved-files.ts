/** One small file of each kind, and the forms in which people save it. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Papa from 'papaparse';
import { readStudyFile } from '../../src/cli/inputs';
import { scratch } from './paths';
import { imported, ranHere } from './results/results';
import { write } from './studies';
import { prepared } from './tasks';

export interface Form {
  /** Of the text as a whole. */
  text?: (text: string) => string;
  key?: (key: string) => string;
  /** Of a value that is a name or a label. */
  word?: (word: string) => string;
  number?: (number: number) => string;
  separator?: string;
  file?: (name: string) => string;
  /** It applies only to the formats that have these. */
  needs?: ('separators' | 'numbers' | 'words' | 'keys')[];
}

const upper = (text: string) => text.toUpperCase();
const comma = (number: number) => String(number).replace('.', ',');
const inFolder = (folder: string): Form => ({ file: (name) => `${folder}/${name}` });
const emptyRows = (text: string, empty = '') => `\n${text.replaceAll('\n', `\n${empty}\n`)}\n\n`;

export const FORMS: Record<string, Form> = {
  'a byte-order mark': { text: (text) => `\uFEFF${text}` },
  CRLF: { text: (text) => text.replaceAll('\n', '\r\n') },
  semicolons: { separator: ';', needs: ['separators'] },
  tabs: { separator: '\t', needs: ['separators'] },
  'a space after each comma': { separator: ', ', needs: ['separators'] },
  'decimal commas': { number: comma, needs: ['numbers'] },
  'keys in capitals': { key: upper, needs: ['keys'] },
  'values in capitals': { word: upper, needs: ['words'] },
  'a file name in capitals': { file: upper },
  'empty rows': { text: emptyRows, needs: ['keys'] },
  'rows of bare separators': { text: (text) => emptyRows(text, ',,,'), needs: ['separators'] },
  'a title': { text: (text) => `Größe: run 3, 2026\n\n${text}`, needs: ['keys'] },
  'a folder with spaces and accents': inFolder('Größe der Modelle'),
  'a folder with decomposed accents': inFolder('Größe été'.normalize('NFD')),
  'a folder with # and %': inFolder('run #2 at 100% %20'),
  'all that a German Excel does': {
    text: (text) => `\uFEFFsep=;\nLauf;3\n${emptyRows(text, ';;;')}`.replaceAll('\n', '\r\n'),
    separator: ';',
    number: comma,
    key: upper,
    word: upper,
    file: (name) => `Prüfung 2/${upper(name)}`,
    needs: ['separators'],
  },
};

/** Marks what a form may rewrite. Other texts are the user's words, in which case counts. */
class Word {
  constructor(readonly text: string) {}
}
const word = (text: string) => new Word(text);

function rewritten(value: unknown, form: Form): unknown {
  if (value instanceof Word) return form.word?.(value.text) ?? value.text;
  if (typeof value === 'number') return Number.isInteger(value) ? value : (form.number?.(value) ?? value);
  if (Array.isArray(value)) return value.map((entry) => rewritten(entry, form));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, own]) => [form.key?.(key) ?? key, rewritten(own, form)]));
}

function written(name: string, content: unknown, form: Form): string {
  const value = rewritten(content, form);
  if (name.endsWith('.csv')) return Papa.unparse(value, { delimiter: form.separator ?? ',', newline: '\n' });
  if (name.endsWith('.jsonl')) return value.map((row) => JSON.stringify(row)).join('\n');
  return name.endsWith('.json') ? JSON.stringify(value, null, 2) : value;
}

export interface Sample {
  kind: string;
  name: string;
  content: unknown;
  has: string[];
  read(path: string): Promise<unknown>;
  /** What the clean file gives. */
  wanted: unknown;
}

export const fits = ({ has, name }: Sample, { needs = [] }: Form) =>
  needs.every((need) => has.includes(need) || (need === 'separators' && name.endsWith('.csv')));

export function saved({ name, content }: Pick<Sample, 'name' | 'content'>, form: Form = {}, root = scratch()) {
  const path = join(root, form.file?.(name) ?? name);
  const text = written(name, content, form);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, form.text?.(text) ?? text);
  return path;
}

const ALL = ['keys', 'words', 'numbers'];

const STUDY = {
  kind: 'a study',
  name: 'study.json',
  has: ALL,
  content: {
    $schema: './study.schema.json',
    precision: word('f32'),
    stages: [
      { name: 'base', model: 'a/b', learned: [word('quiz')] },
      { name: 'tuned', model: './tuned' },
      {
        name: 'mixed',
        after: word('base'),
        merge: { method: word('slerp'), of: [word('base'), word('tuned')], weight: 0.25 },
      },
    ],
    tasks: [{ name: 'quiz', benchmark: word('arc_easy'), language: word('de'), shotData: './shots.csv' }],
  },
  read: async (path) => (await readStudyFile(path)).study,
  wanted: {
    format: 'ebbline-study/1',
    precision: 'f32',
    seed: 0,
    peak: 'all-earlier',
    stages: [
      { name: 'base', model: 'a/b', learned: ['quiz'] },
      { name: 'tuned', model: './tuned', learned: [] },
      { name: 'mixed', after: 'base', merge: { method: 'slerp', of: ['base', 'tuned'], weight: 0.25 }, learned: [] },
    ],
    tasks: [{ name: 'quiz', benchmark: 'arc_easy', language: 'de', shotData: './shots.csv' }],
  },
};

const itemsOf = (benchmark: string) => async (data) =>
  (await prepared({ benchmark, data })).items.map(
    ({ requests: [{ context, continuations, text }], target }) => text ?? [context, continuations, target.gold],
  );
const QUIZ = {
  kind: 'data',
  read: itemsOf('multiple_choice'),
  wanted: [
    ['Question: Größer, oder?\nAnswer:', [' ja', ' nein'], 1],
    ['Question: Half of "3"?\nAnswer:', [' 1.5', ' 2'], 0],
  ],
};
const quizRows = (list: (choices: string[]) => unknown) => [
  { question: 'Größer, oder?', choices: list(['ja', 'nein']), answer: word('nein') },
  { question: 'Half of "3"?', choices: list(['1.5', '2']), answer: 1.5 },
];
const DATA = [
  { ...QUIZ, name: 'quiz.csv', has: ALL, content: quizRows(JSON.stringify) },
  { ...QUIZ, name: 'quiz.jsonl', has: ALL, content: quizRows((choices) => choices) },
  {
    ...QUIZ,
    name: 'arc.json',
    has: ['keys', 'words'],
    content: quizRows((text) => ({ text, label: ['a', 'b'] })).map(({ question, choices }, row) => ({
      question,
      choices,
      answerKey: word('ba'[row]),
    })),
    read: itemsOf('arc_easy'),
  },
  {
    kind: 'data',
    name: 'news.txt',
    has: [],
    content: 'Één.\n\nTwo.',
    read: itemsOf('perplexity'),
    wanted: ['Één.\n\nTwo.'],
  },
];

const MATRIX = {
  kind: 'a matrix',
  name: 'matrix.csv',
  has: ALL,
  content: [
    { stage: word('base'), arc: 50.5, größe: 70.25 },
    { stage: word('größe'), arc: 40, größe: 80.125 },
    { stage: word('arc'), arc: 85, größe: 60 },
  ],
  async read(path) {
    const { scores, forgetting } = await imported([path]);
    return { scores, forgetting };
  },
  wanted: {
    scores: [
      [50.5, 70.25],
      [40, 80.125],
      [85, 60],
    ],
    forgetting: [null, null, 20.125],
  },
};

const ANSWERS = { q1: 'grün', q2: 'two, or three', q3: 'yes', q4: 'no' };
const annotations = Object.entries(ANSWERS).map(([id, answer]) => ({
  question_id: word(id),
  image_id: 7,
  answers: Array(10).fill({ answer }),
}));
const predictions = Object.entries({ ...ANSWERS, q4: 'yes' }).map(([id, answer]) => ({
  question_id: word(id),
  answer,
  error: word('false'),
}));
export const cleanAnnotations = () => saved({ name: 'a.json', content: { annotations } });
export const cleanPredictions = () => saved({ name: 'p.json', content: predictions });

async function scored(file: string, data: string) {
  const { scores, cells } = await ranHere({
    stages: [{ name: 's', outputs: { t: file } }],
    tasks: [{ name: 't', benchmark: 'vqav2', data }],
  });
  return [scores[0][0], cells[0][0].total];
}
const SCORED = { has: ['keys', 'words'], wanted: [75, 4] };
const PREDICTIONS = ['answers.csv', 'answers.jsonl', 'answers.json'].map((name) => ({
  ...SCORED,
  kind: 'predictions',
  name,
  content: predictions,
  read: (path) => scored(path, cleanAnnotations()),
}));
const ANNOTATIONS = Object.entries({
  'annotations.json': { annotations },
  'annotations.csv': annotations.map((row) => ({ ...row, answers: JSON.stringify(row.answers) })),
}).map(([name, content]) => ({
  ...SCORED,
  kind: 'annotations',
  name,
  content,
  read: (path) => scored(cleanPredictions(), path),
}));

/** Beside a clean log of an earlier stage, which it must pair with. */
const after = (earlier: () => string) => async (path) => {
  const { scores, forgetting } = await imported([earlier(), path]);
  return { scores, forgetting };
};
const results = (pretrained: string, acc_norm: number) => ({
  results: { arc: { 'acc_norm,none': acc_norm, 'acc_norm_stderr,none': 0.01 } },
  'n-shot': { arc: 0 },
  config: { model_args: { pretrained }, limit: null },
});
const samples = (scores: number[]) =>
  scores.map((exact_match, doc_id) => ({
    doc_id,
    input: `Q${doc_id}`,
    target: 'x',
    filtered_resps: '3',
    filter: word('none'),
    exact_match,
  }));
const LOG = { kind: 'a log', wanted: { scores: [[75], [62.5]], forgetting: [null, 12.5] } };
const SAMPLES = 'samples_arc_2026-01-01T00-00-00.1';
const LOGS = [
  {
    ...LOG,
    name: 'results_2026-01-01T00-00-00.1.json',
    has: ['keys', 'numbers'],
    content: results('b', 0.625),
    read: after(() => write('results.json', results('a', 0.75))),
  },
  ...['jsonl', 'csv'].map((ending) => ({
    ...LOG,
    name: `${SAMPLES}.${ending}`,
    has: ALL,
    content: samples([0.75, 0.5]),
    read: after(() => saved({ name: `${SAMPLES}.jsonl`, content: samples([1, 0.5]) })),
  })),
];

export const SAMPLE_FILES: Sample[] = [STUDY, ...DATA, MATRIX, ...PREDICTIONS, ...ANNOTATIONS, ...LOGS];
export const sampleNamed = (start: string) => SAMPLE_FILES.find(({ name }) => name.startsWith(start))!;
