import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig, includeIgnoreFile } from 'eslint/config';
import globals from 'globals';
import { fileURLToPath } from 'node:url';
import ts from 'typescript-eslint';
import { importRules } from './tools/import-rules.js';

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
  servers: ['requests', 'data', 'models', 'engine'],
  run: [...CORE, 'servers'],
  saving: [...CORE, 'run'],
  repair: [...CORE, 'run', 'saving'],
  playground: [...CORE, 'run', 'saving'],
  lessons: [...CORE, 'run', 'playground'],
  site: ['data'],
  worker: [...CORE, 'imports', 'run', 'saving', 'repair', 'playground', 'lessons'],
  ui: [...CORE, 'imports', 'run', 'repair', 'playground', 'lessons', 'site', 'worker'],
  cli: [...CORE, 'imports', 'run', 'saving', 'repair', 'playground', 'lessons', 'site'],
};
const PURE = ['common', 'study', 'requests', 'scoring', 'benchmarks', 'metrics'];
const HOST_GLOBALS = ['window', 'document', 'self', 'navigator', 'fetch', 'indexedDB', 'localStorage'];

const NODE_ONLY = ['^node:|-node$', 'Only cli and *-node.ts may use what only Node has.'];
const HOST_ONLY = ['^(svelte|idb|comlink|onnxruntime)', 'This folder is pure: no DOM, runtime or storage.'];

function banning(imports, names) {
  const anyImport = ':matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)';
  const selectors = imports.map(([source, message]) => ({
    selector: `${anyImport}[source.value=/${source}/]`,
    message,
  }));
  return { 'no-restricted-syntax': ['error', ...selectors], 'no-restricted-globals': ['error', ...names] };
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
    files: ['src/**', 'workers/**', 'tools/**'].flatMap((folder) => [`${folder}/*.ts`, `${folder}/*.svelte`]),
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['src/**/*.{ts,svelte}'], plugins: { imports: importRules }, rules: { 'imports/no-circle': 'error' } },
  { files: ['src/*/**/*.{ts,svelte}'], rules: { 'imports/allowed-folders': ['error', MAY_IMPORT] } },
  {
    files: ['src/**/*.{ts,svelte}'],
    ignores: ['src/cli/**', '**/*-node.ts'],
    rules: banning([NODE_ONLY], ['process']),
  },
  {
    files: PURE.map((folder) => `src/${folder}/**/*.ts`),
    rules: banning([NODE_ONLY, HOST_ONLY], ['process', ...HOST_GLOBALS]),
  },
);
