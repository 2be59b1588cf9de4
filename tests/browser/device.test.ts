import { expect, onTestFinished, test } from 'vitest';
import { button, launch, openAsIs, openPage, pageFaults, runToEnd } from '../support/browser/chromium';
import { serve } from '../support/command';
import { describeWith } from '../support/needs';
import { IS_WHOLE } from '../support/paths';
import { tinyStudy, write } from '../support/studies';
import { withEnginePrelude } from '../support/web';

describeWith(['browser'], 'the devices of the page', () => {
  test('"Test this device" gives a report to copy', async () => {
    const [context, server] = await Promise.all([launch({ webgpu: IS_WHOLE }), serve()]);
    onTestFinished(() => context.close().finally(server.close));
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    const page = await openAsIs(context, server.url);
    await page.getByRole('link', { name: 'Test this device' }).click();
    await button(page, 'Start the test').click();
    await button(page, 'Copy').click({ timeout: 300_000 });
    await page.getByText('Copied.').waitFor();
    const report = await page.evaluate('navigator.clipboard.readText()');
    expect(report).toMatch(/^Ebbline \d.*\n.*Chrome[^]*WASM \(\d+ threads?\).*\n {2}Passed: Llama[^]*\d scoring/);
    expect(report).toMatch(IS_WHOLE ? /WebGPU \(.*\n {2}Passed: Llama/ : /WebGPU\n {2}Not available: .*no adapter/);
    expect(await pageFaults(page)).toEqual([]);
  });

  // The software adapter plays a weak GPU.
  test.runIf(IS_WHOLE && !process.env.GPU_FLAGS)('a run leaves a GPU that is slower than the processor', async () => {
    const { stages, tasks } = tinyStudy();
    const study = tinyStudy({ stages: [{ name: 'first', model: stages[0].model }], tasks: tasks.slice(0, 1) });
    const [context, server] = await Promise.all([launch({ webgpu: true }), serve([write('s.json', study)])]);
    const asHardware = `Object.defineProperty(GPUAdapter.prototype, 'info', { value: { vendor: 'weak', architecture: '', description: '' } });`;
    const front = await withEnginePrelude(server.url, () => asHardware, /\/run\.worker-/);
    onTestFinished(() => context.close().finally(front.close).finally(server.close));
    const page = await openPage(context, front.url);
    await page.getByText('on the GPU (WebGPU)').waitFor();
    await page.getByText('on the processor (WASM)').waitFor({ timeout: 300_000 });
    expect((await runToEnd(page)).provenance.stages[0].devices).toMatchObject([{ kind: 'wasm' }]);
  });
});
