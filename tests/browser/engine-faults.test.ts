import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { copyModel, editWeights } from '../support/models/checkpoints';
import { button, launch, openPage, runToEnd, savedResult, unfold } from '../support/browser/chromium';
import { serve } from '../support/command';
import { hugeHub, llama } from '../support/models/huge-models';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { scratch } from '../support/paths';
import { tinyExpected, tinyStudy, write } from '../support/studies';
import { withEnginePrelude } from '../support/web';

const { stages, tasks } = tinyStudy();
const first = { name: 'first', model: stages[0].model };
const study = tinyStudy({ stages: [first], tasks: tasks.slice(0, 2) });
const EXPECTED = [tinyExpected('f32')[0].slice(0, 2)];

/** Runs `code` in the engine's worker, each time that it has handed over finished items. */
const afterStep = (code: string) => `{ const { postMessage } = MessagePort.prototype;
  MessagePort.prototype.postMessage = function (message, ...rest) {
    postMessage.call(this, message, ...rest);
    if (message?.argumentList?.[0]?.value?.finished?.length) { ${code} }
  }; }`;

const devicesOf = ({ provenance }) => provenance.stages[0].devices.map(({ kind }) => kind).sort();

describeWith(['browser'], 'faults of the engine in Chromium', () => {
  let context, server;
  beforeAll(async () => {
    [context, server] = await Promise.all([launch({ webgpu: true }), serve([write('s.json', study)])]);
  });
  afterAll(() => Promise.all([context.close(), server.close()]));

  /** At an address of its own, so with nothing stored. `preludes` are for the first workers that start. */
  async function open(preludes: string[], query = '', site = server) {
    const front = await withEnginePrelude(site.url, (engine) => preludes[engine - 1] ?? '');
    const page = await openPage(context, front.url + query);
    onTestFinished(() => page.close().finally(front.close));
    return { page, signalled: front.signalled };
  }

  async function serving(change: object, env = {}) {
    const own = await serve([write('s.json', { ...study, ...change })], env);
    onTestFinished(async () => void (await own.close()));
    return own;
  }

  async function failureOf(page) {
    await button(page, 'Run').click();
    return page.getByText(/^Stage "/).innerText();
  }

  test.each([
    ['throws', afterStep(`reportError(new Error('broken'));`), /broken/],
    ['ends without a word', afterStep('close();'), /its worker ended/],
  ])('a worker that %s in mid-run is started again', async (_, prelude, cause) => {
    const result = await runToEnd((await open([prelude])).page);
    expect(result.provenance.notices).toEqual([expect.stringMatching(/^WASM failed .*, and was started again/)]);
    expect(result.provenance.notices[0]).toMatch(cause);
    assertParity(itemScores(result), EXPECTED);
  });

  test('a second crash ends the run with a message, and Resume goes on from there', async () => {
    const { page } = await open([afterStep('close();'), afterStep('close();')]);
    expect(await failureOf(page)).toMatch(/WASM failed \(its worker ended\)\. Finished work is kept/);
    await page.getByText(/[1-9]\d* of 16 items are scored/).waitFor();
    await button(page, 'Resume').click();
    assertParity(itemScores(await savedResult(page)), EXPECTED);
  });

  test('a helper thread that dies with a part of a pass does not hang the run', async () => {
    // The helper runs the engine's script too, so that it can have a prelude.
    const engine = `Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 });
      self.Worker = class extends Worker { constructor(_, options) { super(location.href, options); } };`;
    // It claims a part as kernels/threads.ts does, and is gone.
    const helper = `addEventListener('message', (event) => {
      event.stopImmediatePropagation();
      postMessage('started');
      const unclaimed = new Int32Array(event.data.imports.env.memory.buffer, 128, 1);
      for (let left = 0; !left || Atomics.compareExchange(unclaimed, 0, left, left - 1) !== left; ) {
        left = Atomics.load(unclaimed, 0);
      }
      close();
    });`;
    const result = await runToEnd((await open([engine, helper])).page);
    expect(result.provenance.notices).toEqual(['WASM failed (one of its threads failed), and was started again.']);
    assertParity(itemScores(result), EXPECTED);
  });

  test('memory that WASM is refused is called so', async () => {
    const { page } = await open([
      `{ const { grow } = WebAssembly.Memory.prototype;
        WebAssembly.Memory.prototype.grow = function () { return grow.call(this, 65536); }; }`,
    ]);
    expect(await failureOf(page)).toMatch(/WASM ran out of memory .* a lower precision/);
    await button(page, 'Resume').click();
    assertParity(itemScores(await savedResult(page)), EXPECTED);
  });

  test('NaN weights are named through the worker, and the other stages are scored', async () => {
    const model = editWeights(copyModel('tied-bf16'), (header, data) =>
      data.writeUInt16LE(0x7fc0, header['model.layers.1.mlp.up_proj.weight'].data_offsets[0]),
    );
    const site = await serving({ precision: 'q4', stages: [{ name: 'diverged', model }, first] });
    const { page } = await open([], '', site);
    const { responses } = await runToEnd(page);
    expect(responses.map((row) => row.flat().filter(Boolean).length)).toEqual([0, 16]);
    expect(await page.getByRole('status').first().innerText()).toMatch(
      /Stage "diverged": the tensor model.layers.1.mlp.up_proj.weight holds NaN/,
    );
  });

  test('a model too large for the GPU and for WASM is refused, with no weights fetched', async () => {
    const hub = await hugeHub({ wide: llama(1, 16384, 65536) });
    onTestFinished(hub.close);
    const change = { stages: [{ name: 'wide', model: 'huge/wide' }] };
    const site = await serving(change, { HF_ENDPOINT: hub.url, HF_HUB_CACHE: scratch() });
    const { page } = await open([], '?device=webgpu', site);
    expect(await page.getByRole('alert').innerText()).toMatch(
      /too large at f32: on WebGPU it needs 4.3 GB in one buffer.*; on WASM it needs .* Set the precision to q8/,
    );
    expect(await button(page, 'Run').isDisabled()).toBe(true);
    await unfold(page);
    await page.getByLabel('Precision').selectOption('q8');
    await page.getByText(/GB will be downloaded/).waitFor();
    expect(hub.fetched).toEqual([]);
  });

  test('a GPU buffer that cannot be made stops the GPU, although no event tells of it', async () => {
    // A software adapter would take the machine's memory. A size past the limit gives the same invalid buffer.
    const prelude = `GPUDevice.prototype.addEventListener = () => {};
      { const { createBuffer, popErrorScope } = GPUDevice.prototype;
        GPUDevice.prototype.popErrorScope = function () {
          return popErrorScope.call(this).then((error) => error && new GPUOutOfMemoryError('refused'));
        };
        GPUDevice.prototype.createBuffer = function (wanted) {
          const isRefused = self.isFull && wanted.usage & GPUBufferUsage.STORAGE;
          return createBuffer.call(this, isRefused ? { ...wanted, size: 2 * this.limits.maxBufferSize } : wanted);
        }; }
      ${afterStep('self.isFull = true;')}`;
    const result = await runToEnd((await open([prelude], '?device=webgpu')).page);
    expect(result.provenance.notices).toEqual([expect.stringMatching(/^WebGPU ran out of memory .* with WASM/)]);
    expect(devicesOf(result)).toEqual(['wasm', 'webgpu']);
    assertParity(itemScores(result), EXPECTED);
  });

  // Last, since the browser may give no adapter afterwards.
  test('a GPU that is lost in mid-run costs no score', async () => {
    // The worker waits there for the crash, so that the run cannot end first.
    const prelude = `{ const { requestDevice } = GPUAdapter.prototype;
        GPUAdapter.prototype.requestDevice = async function (wanted) {
          return (self.gpu = await requestDevice.call(this, wanted));
        };
        const { mapAsync } = GPUBuffer.prototype;
        GPUBuffer.prototype.mapAsync = async function (...given) {
          if (self.hasScored) await Promise.all([fetch('/signal'), self.gpu.lost]);
          return mapAsync.apply(this, given);
        }; }
      ${afterStep('self.hasScored = true;')}`;
    const { page, signalled } = await open([prelude, 'delete WorkerNavigator.prototype.gpu;'], '?device=webgpu');
    await button(page, 'Run').click();
    await signalled;
    await (await context.browser().newBrowserCDPSession()).send('Browser.crashGpuProcess');
    const result = await savedResult(page);
    expect(result.provenance.notices).toEqual([
      expect.stringMatching(/^WebGPU failed \(the GPU was lost.*, and was started again/),
      'WebGPU failed (this browser offers no adapter), so the run went on with WASM.',
    ]);
    expect(devicesOf(result)).toEqual(['wasm', 'webgpu']);
    assertParity(itemScores(result), EXPECTED);
  });
});
