/** ESLint rules for the imports of src/. They count imports of types too, which the usual plugins leave out. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import typescript from 'typescript';

const SRC = fileURLToPath(new URL('../src', import.meta.url));
const ANY_IMPORT = ':matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)';

function resolved(importer, specifier) {
  const path = join(dirname(importer), specifier);
  return existsSync(`${path}.ts`) || !/\.\w+$/.test(path) ? `${path}.ts` : path;
}

const knownImports = new Map();

function importsOf(file) {
  if (!knownImports.has(file)) {
    const code = /\.(ts|svelte)$/.test(file) && existsSync(file) ? readFileSync(file, 'utf8') : '';
    const specifiers = typescript.preProcessFile(code).importedFiles.map(({ fileName }) => fileName);
    knownImports.set(
      file,
      specifiers.filter((specifier) => specifier.startsWith('.')).map((specifier) => resolved(file, specifier)),
    );
  }
  return knownImports.get(file);
}

/** A chain of imports that leads from one file to another, if there is one. */
function chainOf(from, to, visited = new Set()) {
  if (from === to) return [to];
  if (visited.has(from)) return undefined;
  visited.add(from);
  for (const next of importsOf(from)) {
    const rest = chainOf(next, to, visited);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

/** `faultOf` is given the importing file, the imported file and the rule's option, and returns a message or nothing. */
const importRule = (faultOf) => ({
  meta: { schema: false },
  create: ({ filename, options, report }) => ({
    [`${ANY_IMPORT}[source.value=/^\\./]`](node) {
      const message = faultOf(filename, resolved(filename, node.source.value), options[0]);
      if (message) report({ node, message });
    },
  }),
});

const folderOf = (file) => relative(SRC, file).split(sep)[0];

export const importRules = {
  rules: {
    'no-circle': importRule((file, imported) => {
      const chain = chainOf(imported, file)?.map((path) => relative(SRC, path));
      return chain && `This import closes a circle: ${chain.join(' → ')}.`;
    }),
    'allowed-folders': importRule((file, imported, mayImport) => {
      const [own, other] = [folderOf(file), folderOf(imported)];
      if (!(own in mayImport)) return `Add ${own} to MAY_IMPORT in eslint.config.js.`;
      const allowed = new Set([own, 'common', ...mayImport[own]]);
      return other !== '..' && !allowed.has(other) && `${own} may import only ${[...allowed].join(', ')}.`;
    }),
  },
};
