import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

function find(named: string | undefined, programs: string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return [named ?? '', ...programs.flatMap((name) => folders.map((folder) => join(folder, name)))].find(existsSync);
}

export const findChromium = () => find(process.env.CHROMIUM, ['chromium', 'chromium-browser', 'google-chrome']);

export const findFirefox = () => find(process.env.FIREFOX, ['firefox-esr', 'firefox']);

export const findGeckodriver = () => find(process.env.GECKODRIVER, ['geckodriver']);

export const hasWebKit = () =>
  ['WebKitWebDriver', 'xvfb-run'].every((program) => find(undefined, [program])) &&
  spawnSync('/usr/bin/python3', ['-c', 'import gi; gi.require_version("WebKit2", "4.1")']).status === 0;
