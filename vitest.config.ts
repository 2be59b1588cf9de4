import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** By name, the slow files in browser/ and cli/ start early, and none is left to run alone at the end. */
class ByName extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return files.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId));
  }
}

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    globalSetup: 'tests/support/global-setup.ts',
    setupFiles: 'tests/support/setup.ts',
    // An engine takes every core and gigabytes. A second file uses the time that the first spends waiting.
    maxWorkers: 2,
    sequence: { sequencer: ByName },
    testTimeout: 600_000,
    hookTimeout: 120_000,
  },
});
