import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const FIXTURES = join(ROOT, 'tests/fixtures');
export const SHARED = join(ROOT, '../shared');
export const REFERENCE = join(SHARED, 'reference');

/** Under a test run, these lie in one folder that is removed at its end. */
export const scratch = () => mkdtempSync(join(process.env.EBBLINE_SCRATCH ?? tmpdir(), 'ebbline-'));
