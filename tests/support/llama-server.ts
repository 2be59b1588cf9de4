/** llama.cpp's real server, on a free port of the loopback. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { listen } from './web';

export const LLAMA_SERVER = process.env.LLAMA_SERVER ?? 'llama-server';

export async function llamaServer(model: string, args: string[] = [], port?: string) {
  if (!port) {
    const free = await listen(() => {});
    port = new URL(free.url).port;
    free.close();
  }
  const child = spawn(LLAMA_SERVER, ['--model', model, '--host', '127.0.0.1', '--port', port, ...args]);
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log = (log + text).slice(-2000)));
  const ended = once(child, 'close');
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (await Promise.race([ended, setTimeout(100)])) throw new Error(`llama-server ended: ${log}`);
  }
  return { endpoint: `${url}/v1`, port, close: () => (child.kill('SIGKILL'), ended) };
}
