/** General prompts and texts for a repair. A model wrote them for Ebbline, apart from the suite and the passages. */
import { blobFile, type SourceFile } from '../files';

/** A repair learns on `fit` and chooses among its candidates on `choose`. */
export async function generalFile(part: 'fit' | 'choose', kind: 'prompts' | 'texts'): Promise<SourceFile> {
  const written = (await import('./general.json')).default[part][kind];
  const column = kind === 'prompts' ? 'question' : 'text';
  const rows = written.map((item) => (typeof item === 'string' ? { [column]: item } : item));
  return blobFile(`General ${kind} (${part}, model-written)`, new Blob([JSON.stringify(rows)]));
}
