import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { kernels } from './tools/vite/kernels-plugin.ts';

/** By name, the slow files in browser/ and cli/ start early, and none is left to run alone at the end. */
class ByName extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return files.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId));
  }
}

/** `npm run test:quick` leaves out the tests that drive the build, and those that take more than a few seconds. */
const SLOW = [
  'tests/{browser,cli,faults,page,releases}/**',
  'tests/boundaries.test.ts',
  'tests/checkup/verdicts.test.ts',
  'tests/data/{datasets,hub,hub-contract}.test.ts',
  'tests/docs/examples.test.ts',
  'tests/engine/{architectures,exports,generation,gradients,hybrids,known-answer}.test.ts',
  'tests/files/{command-line,mistakes,properties}.test.ts',
  'tests/imports/readings.test.ts',
  'tests/metrics/{limits,statistics}.test.ts',
  'tests/playground/{pytorch,run}.test.ts',
  'tests/repair/repair.test.ts',
  'tests/run/{device-test,library,like-for-like,run,stages,timing,vision}.test.ts',
  'tests/scoring/reference.test.ts',
];

export default defineConfig(({ mode }) => ({
  plugins: [kernels()],
  test: {
    include: ['tests/**/*.test.ts'],
    exclude: mode === 'quick' ? SLOW : [],
    // The quick tests share their modules, because loading them anew for each file takes long.
    isolate: mode !== 'quick',
    globalSetup: 'tests/support/global-setup.ts',
    setupFiles: 'tests/support/setup.ts',
    // An engine takes every core and gigabytes. A second file uses the time that the first spends waiting.
    maxWorkers: 2,
    sequence: { sequencer: ByName },
    testTimeout: 600_000,
    hookTimeout: 120_000,
    // The default of one second is too short for a page on a busy machine.
    expect: { poll: { timeout: 30_000 } },
  },
}));
