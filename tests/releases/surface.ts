/** The names that a program can rely on: the library's exports, the flags, and the study's fields. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ebbline } from '../support/command';
import { ROOT } from '../support/paths';
import { readJson } from '../support/studies';

const fieldsOf = (schema, at: string): string[] =>
  Object.entries(schema.properties ?? schema.items?.properties ?? {}).flatMap(([name, field]) => [
    `${at}.${name}`,
    ...(field.enum ?? []).map((value) => `${at}.${name} = ${value}`),
    ...fieldsOf(field, `${at}.${name}`),
  ]);

async function flagsOf(...command: string[]) {
  const { stdout } = await ebbline([...command, '--help']);
  return [...new Set(stdout.match(/--[\w-]+/g))].map((flag) => ['ebbline', ...command, flag].join(' '));
}

export async function surface() {
  return [
    ...Object.keys(await import(join(ROOT, 'lib/index.js'))).map((name) => `export ${name}`),
    ...readFileSync(join(ROOT, 'lib/index.d.ts'), 'utf8')
      .match(/(?<=^export )(type|interface) \w+/gm)
      .map((found) => `export type ${found.split(' ')[1]}`),
    ...(await Promise.all([flagsOf(), flagsOf('run'), flagsOf('report'), flagsOf('score')])).flat(),
    ...fieldsOf(readJson(join(ROOT, 'dist/study.schema.json')), 'study'),
  ];
}
