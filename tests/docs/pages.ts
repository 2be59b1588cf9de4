/** The manual's pages and their code blocks. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/paths';

export const DOCS = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
export const PAGES = ['README.md', 'CHANGELOG.md', ...DOCS];

export const textOf = (path: string) => readFileSync(join(ROOT, path), 'utf8');

const FENCED = /^```(\w*) ?(.*)\n([^]*?)^```/gm;

/** A fence may name a file after its language, as in "csv scores.csv". The reader is told to save that block. */
export const BLOCKS = PAGES.flatMap((page) =>
  Array.from(textOf(page).matchAll(FENCED), ([, language, file, code]) => ({ page, language, file, code })),
);

export const blocksIn = (language: string) => BLOCKS.filter((block) => block.language === language);

/** The text under a heading, up to the next heading. */
export const sectionOf = (page: string, heading: string) =>
  textOf(page)
    .split(/^#+ /m)
    .find((section) => section.startsWith(`${heading}\n`));

/** The cells of every table row in `text`, without the headers. */
export const rowsOf = (text: string) =>
  Array.from(text.matchAll(/^\| (?!-+ \|)(.+) \|\n(?!\| -+ \|)/gm), ([, row]) =>
    row.split(' | ').map((cell) => cell.trim()),
  );

export const codeIn = (text: string) => Array.from(text.matchAll(/`([^`]+)`/g), ([, code]) => code);
