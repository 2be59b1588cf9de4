/** Drives the production build over classic WebDriver. Playwright needs its own patched builds of Firefox and WebKit. */
import { spawn } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { readJson } from '../studies';
import { listen } from '../web';

export const PATIENTLY = { timeout: 120_000, interval: 250 };

interface Driver {
  command: string[];
  env?: Record<string, string>;
  capabilities: object;
  /** The folder into which the browser saves files. */
  downloads: string;
}

async function freePort() {
  const server = await listen(() => {});
  server.close();
  return new URL(server.url).port;
}

/** The window closes when the test ends. */
export async function openWithDriver(url: string, { command, env, capabilities, downloads }: Driver) {
  const port = await freePort();
  const [program, ...options] = [...command, `--port=${port}`];
  const { pid } = spawn(program, options, { detached: true, stdio: 'ignore', env: { ...process.env, ...env } });
  onTestFinished(() => void process.kill(-pid!));

  async function post(path: string, body: object) {
    const response = await fetch(`http://127.0.0.1:${port}/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(2 * PATIENTLY.timeout),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path} ${JSON.stringify(body)}: ${value.error}: ${value.message}`);
    return value;
  }

  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}/status`), PATIENTLY);
  const { sessionId } = await post('session', { capabilities: { alwaysMatch: capabilities } });
  const ask = (command: string, body = {}) => post(`session/${sessionId}/${command}`, body);
  const evaluate = (expression: string) => ask('execute/sync', { script: `return ${expression}`, args: [] });

  /** It waits for the element, and for the driver to act: Firefox's may refuse one that has only just appeared. */
  const actOn = (xpath: string, action: string, body?: object) =>
    vi.waitFor(async () => {
      const [element] = Object.values(await ask('element', { using: 'xpath', value: xpath }));
      await ask(`element/${element}/${action}`, body);
    }, PATIENTLY);
  const click = (label: string) => actOn(`//*[self::button or self::a][normalize-space()="${label}"]`, 'click');

  async function save(label: string) {
    await click(label);
    const isDone = (name: string) => name.endsWith('.json');
    const path = await vi.waitFor(() => join(downloads, readdirSync(downloads).find(isDone)!), PATIENTLY);
    const content = await vi.waitFor(() => readJson(path), PATIENTLY);
    rmSync(path);
    return content;
  }

  // A driver may never answer a command that a reload cuts short, and a first visit reloads itself.
  await evaluate(`void setTimeout(() => location.assign(${JSON.stringify(url)}), 100)`);
  return {
    ask,
    evaluate,
    goTo: (url: string) => ask('url', { url }),
    reload: () => ask('refresh'),
    text: (): Promise<string> => evaluate('document.body.innerText'),
    click,
    /** Presses a button, and returns the JSON that the page hands to the user. */
    save,
    choose: (...files: string[]) => actOn('//input[@type="file"][@multiple]', 'value', { text: files.join('\n') }),
  };
}
