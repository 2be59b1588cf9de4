import { describe, expect, test } from 'vitest';
import { fits, FORMS, SAMPLE_FILES, saved } from '../support/saved-files';

describe.each(SAMPLE_FILES)('$kind in $name', (sample) => {
  const forms = Object.entries({ 'nothing odd': {}, ...FORMS }).filter(([, form]) => fits(sample, form));
  test.each(forms)('reads with %s', async (_, form) => {
    expect(await sample.read(saved(sample, form))).toEqual(sample.wanted);
  });

  test.each([
    ['Latin-1', (text: string) => Buffer.from(text.replace(/$/, '\né'), 'latin1')],
    ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ])('is refused in %s', async (_, text) => {
    await expect(sample.read(saved(sample, { text }))).rejects.toThrow(`${sample.name}: this is not UTF-8 text`);
  });
});
