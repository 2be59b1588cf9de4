/** Everything that the manual points to exists, and so does every page that the code points to. It needs no build. */
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import schema from '../../tools/vite/study-schema';
import { ROOT } from '../support/paths';
import { codeIn, DOCS, PAGES, rowsOf, sectionOf, textOf } from './pages';

const manual = PAGES.map(textOf).join('\n');
const exists = (path: string) => existsSync(join(ROOT, path));

const sourcesIn = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(ts|js|svelte|py)$/.test(name))
    .map((name) => join(folder, name));

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  Array.from(textOf(page).matchAll(/^#+ (.+)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const leadsSomewhere = (page: string, anchor?: string) => exists(page) && (!anchor || anchorsOf(page).includes(anchor));

test.each(PAGES)('every link in %s leads to a file and a heading', (page) => {
  const links = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => !leadsSomewhere(path ? join(dirname(page), path) : page, anchor));
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  expect(DOCS.filter((page) => !sectionOf('README.md', 'Manual').includes(`(${page})`))).toEqual([]);
});

test('every page that a comment or a message cites exists', () => {
  const broken = ['src', 'workers', 'tests', 'tools']
    .flatMap(sourcesIn)
    .flatMap((file) =>
      [...textOf(file).matchAll(/\b(docs\/[\w-]+\.md)(?:#([\w-]+))?/g)]
        .filter(([, page, anchor]) => !leadsSomewhere(page, anchor))
        .map(([cited]) => `${file}: ${cited}`),
    );
  expect(broken).toEqual([]);
});

test('the npm scripts and the source files that the manual names exist', () => {
  const { scripts } = JSON.parse(textOf('package.json'));
  const named = Array.from(manual.matchAll(/npm run ([\w:]+)/g), ([, name]) => name);
  const paths = manual.match(/\b(tools|tests|workers|src)\/[\w/.-]+\.(py|ts|txt|svelte)\b/g);
  expect([...named.filter((name) => !scripts[name]), ...paths.filter((path) => !exists(path))]).toEqual([]);
});

test('the buttons and tabs that the manual names are in the page', () => {
  const page = sourcesIn('src').map(textOf).join('\n').replace(/\s+/g, ' ');
  const named = manual
    .replace(/\s+/g, ' ')
    .matchAll(/\b(?:press\w*|under|open|choose|from|with|has) \*\*([^*→]+)\*\*/gi);
  expect(Array.from(named, ([, label]) => label).filter((label) => !page.includes(label))).toEqual([]);
});

test('the manual lists the fields of the study file', () => {
  const study = schema.properties;
  const listed = (heading: string) => rowsOf(sectionOf('docs/studies.md', heading)).flatMap(([field]) => codeIn(field));
  const sorted = (fields: object) => Object.keys(fields).sort();
  expect([...listed('The study file'), '$schema', 'stages', 'tasks'].sort()).toEqual(sorted(study));
  expect(listed('Stages').sort()).toEqual(sorted(study.stages.items.properties));
  expect(listed('Tasks').sort()).toEqual(sorted(study.tasks.items.properties));
});

const defines = (file: string, name: string) =>
  new RegExp(`(function|class|const|interface|type|async|import) ${name}\\b`).test(textOf(file));

test('an item passes at most ten files, and each defines the function that the manual names', () => {
  const rows = rowsOf(sectionOf('docs/architecture.md', 'One item, from its row to its verdict'));
  const steps = rows.map(([, file, name]) => codeIn(`${file} ${name}`));
  expect(steps.length).toBeGreaterThan(0);
  expect(steps.length).toBeLessThanOrEqual(10);
  expect(steps.filter(([file, name]) => !defines(file, name))).toEqual([]);
});

test('the manual lists every folder of src/, each with a place to start', () => {
  const rows = rowsOf(sectionOf('docs/architecture.md', 'Folders')).map(([folder, , start]) => codeIn(folder + start));
  const folders = readdirSync(join(ROOT, 'src'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(rows.map(([folder]) => folder).sort()).toEqual(folders.map(({ name }) => name).sort());
  expect(rows.filter(([folder, name, file]) => !defines(`src/${folder}/${file}`, name))).toEqual([]);
});
