/** A module of this repository in a bare page of a Chromium that has WebGPU. */
import sirv from 'sirv';
import { build } from 'vite';
import { launch } from './chromium';
import { scratch } from '../paths';
import { listen } from '../web';

/** `call` runs one of the module's exports in a new tab. */
export async function withWebGpu(module: string) {
  const outDir = scratch();
  const rolldownOptions = { input: module, preserveEntrySignatures: 'strict', output: { entryFileNames: 'page.js' } };
  await build({ configFile: false, publicDir: false, logLevel: 'error', build: { outDir, rolldownOptions } });
  const files = sirv(outDir);
  const server = await listen((request, response) => files(request, response, () => response.end('<!doctype html>')));
  const context = await launch({ webgpu: true });
  return {
    async call(name: string, ...parameters: unknown[]) {
      const page = await context.newPage();
      await page.goto(server.url);
      const called = `import('/page.js').then((module) => module.${name}(...${JSON.stringify(parameters)}))`;
      return page.evaluate(called).finally(() => page.close());
    },
    close: () => context.close().finally(server.close),
  };
}
