/** The adapter for WebGPU in Node: the software one that Chromium ships, unless GPU_FLAGS asks for the machine's GPU. */
import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findChromium } from './browser/browsers';
import { scratch } from './paths';

export const IS_HARDWARE = /\S/.test(process.env.GPU_FLAGS ?? '');

const DRIVER = 'vk_swiftshader_icd.json';

/** The variables that lead a new process to the adapter, or nothing if there is none. */
export function adapterVariables() {
  if (IS_HARDWARE) return {};
  const folders = [dirname(realpathSync(findChromium() ?? '.')), '/usr/lib/chromium', '/opt/google/chrome'];
  const chromium = folders.find((folder) => existsSync(join(folder, DRIVER)));
  if (!chromium) return undefined;
  // Only Vulkan's loader is lent, because the other browsers must not find Chromium's other libraries.
  const loader = scratch();
  symlinkSync(join(chromium, 'libvulkan.so.1'), join(loader, 'libvulkan.so.1'));
  return {
    LD_LIBRARY_PATH: [loader, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
    VK_DRIVER_FILES: join(chromium, DRIVER),
  };
}
