/** Packs `ebbline bench` with this Node and onnxruntime's Linux x64 runtime, for a machine with no network and no browser. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { optionalDependencies, version } from '../package.json';

const MOST_BYTES = 40e6;
const NAME = 'ebbline-bench';
const [FOLDER, ARCHIVE] = [join('build', NAME), join('build', `${NAME}-${version}-linux-x64.tar.xz`)];

const PACKED = [
  'LICENSE',
  'package.json',
  'lib',
  ...['package.json', 'dist', 'bin/napi-v6/linux/x64'].map((path) => `node_modules/onnxruntime-node/${path}`),
  ...['package.json', 'dist'].map((path) => `node_modules/onnxruntime-common/${path}`),
];

/** It calls no other program, so it needs no PATH. */
const LAUNCHER = `#!/bin/sh
case $0 in */*) here=\${0%/*} ;; *) here=. ;; esac
exec "$here/node" "$here/lib/cli.js" bench "$@"
`;

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(1);
}

function nodeLicence(): string {
  const prefix = dirname(dirname(process.execPath));
  const places = ['LICENSE', 'share/doc/node/LICENSE', 'share/doc/nodejs/LICENSE'].map((path) => join(prefix, path));
  return places.find(existsSync) ?? fail(`Node's LICENSE is not under ${prefix}. Use a Node from nodejs.org.`);
}

/** onnxruntime's npm packages hold no licence text. Its terms are the MIT licence, as Ebbline's are. */
function runtimeLicence(): string {
  const source = `https://github.com/microsoft/onnxruntime/blob/v${optionalDependencies['onnxruntime-node']}`;
  const terms = readFileSync('LICENSE', 'utf8').replace(/^Copyright .*/m, 'Copyright (c) Microsoft Corporation');
  return `${terms}\nThe notices of the libraries inside onnxruntime are at ${source}/ThirdPartyNotices.txt\n`;
}

if (process.platform !== 'linux' || process.arch !== 'x64')
  fail('the archive holds this Node, so pack it on Linux x64.');
if ('node_shared' in process.config.variables && process.config.variables.node_shared)
  fail('this Node needs libraries of its distribution. Use one from nodejs.org.');

for (const path of [FOLDER, ARCHIVE]) rmSync(path, { recursive: true, force: true });
for (const path of PACKED) cpSync(path, join(FOLDER, path), { recursive: true, dereference: true });
cpSync(process.execPath, join(FOLDER, 'node'));
cpSync(nodeLicence(), join(FOLDER, 'LICENSE.node'));
writeFileSync(join(FOLDER, 'LICENSE.onnxruntime'), runtimeLicence());
writeFileSync(join(FOLDER, 'bench'), LAUNCHER, { mode: 0o755 });

// The x86 filter makes machine code compress better. The owner is left out, since it would name the packer.
const compress = '--use-compress-program=xz --x86 --lzma2=preset=6,dict=64MiB';
execFileSync('tar', ['-cf', ARCHIVE, compress, '--owner=0', '--group=0', '--numeric-owner', '-C', 'build', NAME]);
rmSync(FOLDER, { recursive: true });

const { size } = statSync(ARCHIVE);
const said = `${ARCHIVE} has ${(size / 1e6).toFixed(1)} MB`;
if (size >= MOST_BYTES) fail(`${said}, and must stay under ${MOST_BYTES / 1e6} MB.`);
console.log(`${said}. Unpack it with "tar -xf", and run ${NAME}/bench.`);
