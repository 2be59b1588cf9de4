import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { kernels } from './tools/vite/kernels-plugin.ts';

/** By name, the slow files in browser/ and cli/ start early, and none is left to run alone at the end. */
class ByName extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return files.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId));
  }
}

/** `npm run test:quick` leaves out these tests, which drive the build or take long. */
const SLOW = [
  'tests/{browser,cli,faults,releases}/**',
  'tests/data/hub-contract.test.ts',
  'tests/docs/examples.test.ts',
  'tests/files/{command-line,mistakes,properties}.test.ts',
  'tests/metrics/{limits,statistics}.test.ts',
  'tests/run/library.test.ts',
];

export default defineConfig(({ mode }) => ({
  plugins: [kernels()],
  test: {
    include: ['tests/**/*.test.ts'],
    exclude: mode === 'quick' ? SLOW : [],
    globalSetup: 'tests/support/global-setup.ts',
    setupFiles: 'tests/support/setup.ts',
    // An engine takes every core and gigabytes. A second file uses the time that the first spends waiting.
    maxWorkers: 2,
    sequence: { sequencer: ByName },
    testTimeout: 600_000,
    hookTimeout: 120_000,
  },
}));
