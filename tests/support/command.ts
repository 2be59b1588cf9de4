/** The built command line, run as a user runs it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ROOT } from './paths';

export function start(args: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(process.execPath, [join(ROOT, 'lib/cli.js'), ...args], { env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

export const ebbline = (args: string[], env?: NodeJS.ProcessEnv) => start(args, env).ended;

export async function runJson(study: string, cache: string, args: string[] = [], env?: NodeJS.ProcessEnv) {
  const { code, stdout, stderr } = await ebbline(['run', study, '--json', '--cache', cache, ...args], env);
  if (code !== 0) throw new Error(`ebbline exited ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

export async function serve(args: string[] = [], env?: NodeJS.ProcessEnv) {
  const { child, output, ended } = start(['--port', '0', ...args], env);
  await Promise.race([once(child.stdout, 'data'), ended.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
  return { url: /http:\S+/.exec(output.stdout)![0], close: () => (child.kill(), ended) };
}
