/** Drives the production build in WebKitGTK, over WebDriver: Playwright needs a patched build of its own. */
import { spawn } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { scratch } from '../paths';
import { readJson } from '../studies';
import { listen } from '../web';

const PATIENTLY = { timeout: 60_000 };

export interface WebKitOptions {
  isPrivate: boolean;
  /** Safari has it in an isolated page, and WebKitGTK only when it is told to. */
  hasSharedMemory: boolean;
}

async function freePort() {
  const server = await listen(() => {});
  server.close();
  return new URL(server.url).port;
}

/** The window closes when the test ends. */
export async function openInWebKit(url: string, { isPrivate, hasSharedMemory }: WebKitOptions) {
  const [port, downloads] = [await freePort(), scratch()];
  const driver = spawn('xvfb-run', ['--auto-servernum', 'WebKitWebDriver', `--port=${port}`], {
    detached: true,
    stdio: 'ignore',
    env: { ...process.env, JSC_useSharedArrayBuffer: String(hasSharedMemory) },
  });
  onTestFinished(() => void process.kill(-driver.pid!));

  async function post(path: string, body: object) {
    const signal = AbortSignal.timeout(2 * PATIENTLY.timeout);
    const response = await fetch(`http://127.0.0.1:${port}/${path}`, {
      method: 'POST',
      body: JSON.stringify(body),
      signal,
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }

  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}/status`), PATIENTLY);
  const browser = {
    binary: join(import.meta.dirname, 'webkit-window.py'),
    args: isPrivate ? [downloads] : [downloads, scratch()],
  };
  const { sessionId } = await post('session', {
    capabilities: { alwaysMatch: { 'webkitgtk:browserOptions': browser, timeouts: { implicit: PATIENTLY.timeout } } },
  });
  const ask = (command: string, body = {}) => post(`session/${sessionId}/${command}`, body);
  const evaluate = (expression: string) => ask('execute/sync', { script: `return ${expression}`, args: [] });
  const find = async (xpath: string) => Object.values(await ask('element', { using: 'xpath', value: xpath }))[0];
  const click = async (label: string) =>
    ask(`element/${await find(`//*[self::button or self::a][normalize-space()="${label}"]`)}/click`);

  async function save(label: string) {
    await click(label);
    const isDone = (name: string) => name.endsWith('.json');
    const path = await vi.waitFor(() => join(downloads, readdirSync(downloads).find(isDone)!), PATIENTLY);
    const content = await vi.waitFor(() => readJson(path), PATIENTLY);
    rmSync(path);
    return content;
  }

  // The driver never answers a command that a reload cuts short, and a first visit reloads itself.
  await evaluate(`void setTimeout(() => location.assign(${JSON.stringify(url)}), 100)`);
  return {
    evaluate,
    goTo: (url: string) => ask('url', { url }),
    reload: () => ask('refresh'),
    text: (): Promise<string> => evaluate('document.body.innerText'),
    click,
    /** Presses a button, and returns the JSON that the page hands to the user. */
    save,
    choose: async (...files: string[]) =>
      ask(`element/${await find('//input[@type="file"][@multiple]')}/value`, { text: files.join('\n') }),
  };
}
