import { join } from 'node:path';
import { scratch } from '../paths';
import { openWithDriver } from './webdriver';

export interface WebKitOptions {
  isPrivate: boolean;
  /** Safari has it in an isolated page, and WebKitGTK only when it is told to. */
  hasSharedMemory: boolean;
}

export function openInWebKit(url: string, { isPrivate, hasSharedMemory }: WebKitOptions) {
  const downloads = scratch();
  const browser = {
    binary: join(import.meta.dirname, 'webkit-window.py'),
    args: isPrivate ? [downloads] : [downloads, scratch()],
  };
  return openWithDriver(url, {
    command: ['xvfb-run', '--auto-servernum', 'WebKitWebDriver'],
    env: { JSC_useSharedArrayBuffer: String(hasSharedMemory) },
    capabilities: { 'webkitgtk:browserOptions': browser },
    downloads,
  });
}
