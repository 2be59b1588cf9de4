import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { benchCommand } from '../../src/cli/bench';
import { nodePlatform } from '../../src/cli/node-platform';
import { measure } from '../../src/engine/cost/speed';
import { crash } from '../../src/engine/faults';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { Forecaster } from '../../src/run/timing/forecaster';
import { newProfiler } from '../../src/run/timing/profiler';
import { ranked } from '../../src/run/timing/ranking';
import { PageDevices } from '../../src/worker/page-devices';
import { runJson } from '../support/command';
import { scratch } from '../support/paths';
import { tinyStudy, write } from '../support/studies';

const CPU = ['native', 'wasm'];
const rate = (perWeight: number) => ({ perLayer: 0, perWeight });
const speedOf = (cost: number) => ({ start: 0, load: rate(1), token: rate(cost), pass: rate(cost), answersAtOnce: 16 });
const deviceOf = (kind: string) => ({ kind, detail: 'made up', runtime: 'test' });

/** A number is a device's cost, and a text is why it is wrong. The devices that are not named are absent. */
function profilerOf(costs: object) {
  const timed = { model: 'M', layers: 3, ofLayers: 30, scoredTokens: 64, answersAtOnce: 16 };
  const passed = {
    checked: ['Llama'],
    unchecked: ['vision'],
    tokensPerSecond: { scoring: 1234, generation: 0.5 },
    timed,
  };
  return {
    device: async (kind) => deviceOf(kind),
    measureSpeed: vi.fn(async (kind) => (costs[kind] > 0 ? speedOf(costs[kind]) : Promise.reject(new Error('no')))),
    async test(kind) {
      const [cost, device] = [costs[kind], deviceOf(kind)];
      if (cost instanceof Error) throw cost;
      if (cost === undefined) return { outcome: 'absent', reason: 'none here' };
      return cost > 0
        ? { outcome: 'passed', device, speed: speedOf(cost), ...passed }
        : { outcome: 'failed', device, reason: cost };
    },
  };
}

async function bench(profiler, options = {}) {
  const [cache, printed] = [options.cache ?? scratch(), []];
  const spies = [
    vi.spyOn(process.stdout, 'write').mockImplementation((text, done) => (printed.push(text), done())),
    vi.spyOn(process.stderr, 'write').mockReturnValue(true),
  ];
  await benchCommand({ ...options, cache }, profiler).finally(() => spies.forEach((spy) => spy.mockRestore()));
  const code = process.exitCode ?? 0;
  process.exitCode = undefined;
  return { code, text: printed.join(''), devices: (await nodePlatform({ cache })).devices };
}

test('a ranking keeps every usual device, and starts with the fastest', () => {
  const costs = fc.dictionary(fc.constantFrom(...CPU, 'webgpu'), fc.integer({ min: 1, max: 99 }), { minKeys: 1 });
  fc.assert(
    fc.property(costs, (cost) => {
      const order = ranked(CPU, Object.fromEntries(Object.keys(cost).map((kind) => [kind, speedOf(cost[kind])])));
      expect(cost[order[0]]).toBe(Math.min(...Object.values(cost)));
      expect(order.slice(+(order[0] === 'webgpu')).toSorted()).toEqual(CPU);
    }),
    { seed: 1 },
  );
});

describe('ebbline bench', () => {
  test('a GPU is the default only while it is right and faster, and --device always wins', async () => {
    const cache = scratch();
    const after = (webgpu) => bench(profilerOf({ native: 2, wasm: 3, webgpu }), { cache });
    expect((await nodePlatform({ cache })).devices).toEqual(CPU);
    for (const [webgpu, code] of [
      [5, 0],
      ['wrong', 2],
      [undefined, 0],
    ]) {
      expect(await after(1)).toMatchObject({
        code: 0,
        devices: ['webgpu', ...CPU],
        text: expect.stringContaining('will use WebGPU'),
      });
      expect((await nodePlatform({ cache, device: 'wasm' })).devices).toEqual(['wasm']);
      expect(await after(webgpu)).toMatchObject({ code, devices: CPU });
    }
  });

  test.runIf(process.platform === 'linux')('a run goes on without a GPU that is gone since', async () => {
    const cache = scratch();
    await bench(profilerOf({ native: 2, webgpu: 1 }), { cache });
    const study = write('study.json', tinyStudy({ stages: tinyStudy().stages.slice(0, 1), limit: 2 }));
    const { provenance } = await runJson(study, cache, [], { VK_DRIVER_FILES: 'none.json' });
    expect(provenance.stages[0].devices).toMatchObject([{ kind: 'native' }]);
    expect(provenance.notices).toContainEqual(expect.stringMatching(/^WebGPU failed .*"ebbline bench" says why/));
  });

  test('the report says what was checked and timed, and the forecast takes its speeds', async () => {
    const [cache, profiler] = [scratch(), profilerOf({ native: 2, wasm: 'it missed' })];
    const { text } = await bench(profiler, { cache });
    expect(text.split('\n').slice(3)).toEqual([
      'The native CPU runtime (made up), test',
      '  Passed: Llama',
      '  No time to check: vision',
      '  Tokens a second: 1,230 scoring, 0.5 generating',
      '  Timed on: 3 of 30 layers, 64 tokens, 16 answers at once',
      '',
      'WASM (made up), test',
      '  FAILED: it missed',
      '',
      'WebGPU',
      '  Not available: none here',
      '',
      "Speeds are for M's shape at q8 with made-up weights, scaled to all its layers.",
      'A run will use the native CPU runtime.',
      '',
    ]);
    const forecaster = new Forecaster(await nodePlatform({ cache }), profiler);
    expect((await forecaster.speedOf(deviceOf('native'), 'q8')).speed).toEqual(speedOf(2));
    expect(profiler.measureSpeed).not.toHaveBeenCalled();
  });

  test.each([
    "cannot open '/home/ada/my models/lib.so': no such file",
    'C:\\Users\\Ada Lovelace\\lib.dll and /home/ada/lib.so: no such file',
    'fetching https://ada.example/lib.js: no such file',
  ])('no path is left of "%s"', async (reason) => {
    const { text } = await bench(profilerOf({ native: reason }), { json: true });
    expect(JSON.parse(text).backends[0].reason).toMatch(/^[a-z' ]*…\/lib\.\w+'?: no such file$/);
  });

  test('a real backend passes, and one that misreads its weights fails', async () => {
    const wasm = await nodeRuntime('wasm');
    const reversed =
      (plan) =>
      async (name, ...rows) =>
        (await plan.weights(name, ...rows)).reverse();
    const wrong = { ...wasm, loadDecoder: (plan) => wasm.loadDecoder({ ...plan, weights: reversed(plan) }) };
    const start = async (kind) => ({ native: wrong, wasm })[kind] ?? Promise.reject(new Error('no adapter'));
    const { code, text, devices } = await bench(newProfiler(start, { timing: 0, checks: 0 }), { json: true });
    expect([code, devices]).toEqual([2, ['wasm', 'native']]);
    expect(JSON.parse(text).backends).toMatchObject([
      { outcome: 'failed', reason: expect.stringContaining('missed a known answer') },
      { outcome: 'passed', checked: ['Llama'], timed: { layers: 1, scoredTokens: 32 } },
      { outcome: 'absent', reason: 'no adapter' },
    ]);
  });
});

test.each([
  [1 / 2, 1],
  [300, 30],
  [30_000, 30],
])('a device of %d tokens a second is found to be so within a quarter of a minute', async (tokensPerSecond, layers) => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  async function loadDecoder({ operations }) {
    const share = (operations.filter(({ kind }) => kind === 'attend').length / 30) * (operations[0].width / 576) ** 2;
    async function run({ tokens, predictions, choosing }) {
      now += (1000 * share * tokens.length) / tokensPerSecond;
      return { logProbs: predictions.map(() => -1), chosen: choosing.map(() => 1) };
    }
    return { newContext: () => ({ run, free() {} }), async close() {} };
  }
  const runtime = { ...(await nodeRuntime('wasm')), loadDecoder, passedChecks: { has: () => true } };
  const found = await measure(runtime, 'q8', 8);
  expect(found.timed.layers).toBe(layers);
  for (const speed of Object.values(found.tokensPerSecond)) expect(speed / tokensPerSecond).toBeCloseTo(1);
  expect(now).toBeLessThan(15_000);
});

describe("the page's devices", () => {
  async function visit(cache: string, costs: object, { asked = null, vendor = 'acme' } = {}) {
    const info = { vendor, architecture: vendor, description: '' };
    vi.stubGlobal('navigator', { hardwareConcurrency: 2, gpu: { requestAdapter: async () => ({ info }) } });
    onTestFinished(() => void vi.unstubAllGlobals());
    const [platform, profiler, told] = [await nodePlatform({ cache }), profilerOf(costs), []];
    const devices = new PageDevices(asked, platform.responses, (best) => told.push(best));
    await devices.open();
    await devices.rank(new Forecaster(platform, profiler));
    return { devices, profiler, told, measured: profiler.measureSpeed.mock.calls.map(([kind]) => kind) };
  }
  const WEAK = { webgpu: 2, wasm: 1 };

  test('a weak GPU loses to the processor, and is measured only once', async () => {
    const cache = scratch();
    expect(await visit(cache, WEAK)).toMatchObject({ told: ['webgpu', 'wasm'], measured: ['webgpu', 'wasm'] });
    expect(await visit(cache, WEAK)).toMatchObject({
      told: ['wasm'],
      measured: [],
      devices: { order: ['wasm', 'webgpu'] },
    });
    expect(await visit(cache, WEAK, { asked: 'webgpu' })).toMatchObject({ told: ['webgpu'], measured: [] });
    expect((await visit(cache, WEAK, { vendor: 'another' })).told[0]).toBe('webgpu');
  });

  test('a software adapter is not measured, and a GPU that failed is tried on the next visit', async () => {
    const cache = scratch();
    expect(await visit(cache, WEAK, { vendor: 'swiftshader' })).toMatchObject({ told: ['wasm'], measured: [] });
    expect((await visit(cache, { wasm: 2 })).told.at(-1)).toBe('wasm');
    expect(await visit(cache, { wasm: 2, webgpu: 1 })).toMatchObject({
      told: ['webgpu', 'webgpu'],
      measured: ['webgpu'],
    });
  });

  test('a test ranks anew, unless a run cuts it short', async () => {
    const cache = scratch();
    const { devices } = await visit(cache, { webgpu: 1, wasm: 2 });
    const testing = (webgpu) => devices.test(profilerOf({ webgpu, wasm: 2 }), () => {});
    await expect(testing(new Error('a run began'))).rejects.toThrow('a run began');
    expect(devices.order[0]).toBe('webgpu');
    expect(await testing(crash('lost'))).toMatch(/FAILED: lost[^]*will use WASM/);
    expect((await visit(cache, {})).told).toEqual(['wasm']);
  });
});
