/** Parallel passages for a perplexity check with no download. A model wrote them for Ebbline, in each language. */
import { InputError } from '../../common/errors';
import { quotedList } from '../../common/words';
import { blobFile, type SourceFile } from '../files';

const LANGUAGES = ['en', 'de', 'bg'] as const;

export async function passagesFile(code: string): Promise<SourceFile> {
  const language = LANGUAGES.find((known) => known === code);
  if (!language) {
    throw new InputError(
      `the bundled passages are in ${quotedList(LANGUAGES)}, not in "${code}". Give a file of your own as "data".`,
    );
  }
  const { passages } = (await import('./passages.json')).default;
  const rows = passages.map((passage) => JSON.stringify({ id: passage.id, text: passage[language] }));
  return blobFile(`Bundled passages (${language}, model-written)`, new Blob([rows.join('\n')]));
}
