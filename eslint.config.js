import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig, includeIgnoreFile } from 'eslint/config';
import globals from 'globals';
import { fileURLToPath } from 'node:url';
import ts from 'typescript-eslint';

const INPUT = ['study', 'requests', 'scoring', 'benchmarks', 'store', 'data', 'tasks'];
const CORE = [...INPUT, 'models', 'engine', 'metrics', 'result', 'report'];

/** The folders of src/ that each folder may import, beside `common`. docs/architecture.md explains the table. */
const MAY_IMPORT = {
  common: [],
  study: [],
  requests: [],
  scoring: [],
  benchmarks: ['study', 'requests', 'scoring'],
  metrics: ['study'],
  store: ['requests'],
  data: ['store'],
  tasks: [...INPUT, 'metrics'],
  models: ['study', 'requests', 'data'],
  engine: ['requests', 'data', 'models'],
  result: [...INPUT, 'metrics'],
  report: [...INPUT, 'metrics', 'result'],
  imports: [...INPUT, 'metrics', 'result', 'report'],
  run: CORE,
  lessons: [...CORE, 'run'],
  site: ['data'],
  worker: [...CORE, 'imports', 'run', 'lessons'],
  ui: [...CORE, 'imports', 'run', 'lessons', 'site', 'worker'],
  cli: [...CORE, 'imports', 'run', 'lessons', 'site'],
};
const PURE = ['common', 'study', 'requests', 'scoring', 'benchmarks', 'metrics'];
const HOST_GLOBALS = ['window', 'document', 'self', 'navigator', 'fetch', 'indexedDB', 'localStorage'];

function boundaries(folder, allowed, files, hasNode = folder === 'cli') {
  const barred = Object.keys(MAY_IMPORT).filter((other) => ![folder, 'common', ...allowed].includes(other));
  const pure = PURE.includes(folder);
  const bans = [
    [`^([.][.][/])+(${barred.join('|')})[/]`, `${folder} may import ${allowed.join(', ') || 'no other folder'}.`],
    ...(hasNode ? [] : [['^node:|-node$', 'Only cli and *-node.ts may use what only Node has.']]),
    ...(pure ? [['^(svelte|idb|comlink|onnxruntime)', `${folder} is pure: no DOM, runtime or storage.`]] : []),
  ];
  const anyImport = ':matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)';
  return {
    files,
    rules: {
      'no-restricted-syntax': [
        'error',
        ...bans.map(([source, message]) => ({
          selector: `${anyImport}[source.value=/${source.replaceAll('/', '\\x2F')}/]`,
          message,
        })),
      ],
      'no-restricted-globals': hasNode ? 'off' : ['error', 'process', ...(pure ? HOST_GLOBALS : [])],
    },
  };
}

export default defineConfig(
  includeIgnoreFile(fileURLToPath(new URL('.gitignore', import.meta.url))),
  js.configs.recommended,
  ts.configs.recommended,
  svelte.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ['tests/**'], rules: { '@typescript-eslint/no-unused-vars': ['error', { varsIgnorePattern: '^_$' }] } },
  { files: ['**/*.svelte', '**/*.svelte.ts'], languageOptions: { parserOptions: { parser: ts.parser } } },
  {
    files: ['src/**', 'workers/**', 'tools'].flatMap((folder) => [`${folder}/*.ts`, `${folder}/*.svelte`]),
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  Object.entries(MAY_IMPORT).map(([folder, allowed]) =>
    boundaries(folder, allowed, [`src/${folder}/**/*.{ts,svelte}`]),
  ),
  ['store', 'data', 'engine', 'run', 'lessons'].map((folder) =>
    boundaries(folder, MAY_IMPORT[folder], [`src/${folder}/**/*-node.ts`], true),
  ),
);
