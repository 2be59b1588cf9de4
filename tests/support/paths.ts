import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const FIXTURES = join(ROOT, 'tests/fixtures');
export const SHARED = join(ROOT, '../shared');
export const REFERENCE = join(SHARED, 'reference');

/** The slowest tests are cut short, so that CI ends within twenty minutes. WHOLE_STUDIES=1 runs them whole. */
export const IS_WHOLE = Boolean(process.env.WHOLE_STUDIES);

/** Under a test run, these lie in one folder that is removed at its end. */
export const scratch = () => mkdtempSync(join(process.env.EBBLINE_SCRATCH ?? tmpdir(), 'ebbline-'));
