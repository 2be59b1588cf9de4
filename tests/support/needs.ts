import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, inject, test } from 'vitest';

/** A suite that needs something from outside the repository. Without it the suite fails in CI, and is named elsewhere. */
export function describeWith(
  needs: (
    | 'adapter'
    | 'browser'
    | 'firefox'
    | 'webkit'
    | 'hub'
    | 'registry'
    | 'shared'
    | 'pyarrow'
    | 'latex'
    | 'llama'
    | 'templates'
  )[],
  name: string,
  body: () => void,
) {
  const reasons = needs
    .map((need) => inject('absent')[need])
    .filter(Boolean)
    .join('; ');
  if (!reasons) return void describe(name, body);
  if (process.env.CI) return test(name, () => Promise.reject(new Error(`CI must run this, but ${reasons}.`)));
  appendFileSync(join(process.env.EBBLINE_SCRATCH!, 'left-out'), `- ${name}: ${reasons}\n`);
  test.skip(name);
}
