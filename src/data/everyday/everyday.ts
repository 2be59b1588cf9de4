/** The items of the everyday suite, as a file of rows for each ability. A model wrote them for Ebbline. */
import { InputError, suggest } from '../../common/errors';
import { blobFile, type SourceFile } from '../files';

/** Items that share a check, and perhaps a system prompt, earlier turns or a text to read. */
interface Group {
  check: string;
  system?: string;
  earlier?: string[];
  text?: string;
  items: (string | string[])[];
}

interface Ability {
  maxTokens: number;
  groups: Group[];
}

function rowsOf({ maxTokens, groups }: Ability): object[] {
  return groups.flatMap(({ check, system, earlier, text, items }) =>
    items.map((item) => {
      const [question, ...wanted] = [item].flat();
      return { system, history: earlier && [earlier], context: text, question, check, wanted, max_tokens: maxTokens };
    }),
  );
}

export async function everydayFile(ability: string): Promise<SourceFile> {
  const written: Record<string, Ability> = (await import('./everyday.json')).default.abilities;
  const rows = new Map(Object.entries(written).map(([name, own]) => [name, rowsOf(own)]));
  // Long replies take the most time, so one set of them is checked both for its language and for loops.
  rows.set(
    'no-looping',
    rows.get('english')!.map((row) => ({ ...row, check: 'varies' })),
  );
  const own = rows.get(ability);
  if (!own)
    throw new InputError(`the everyday suite has no ability "${ability}". ${suggest(ability, [...rows.keys()])}`);
  return blobFile(`Everyday suite (${ability}, model-written)`, new Blob([JSON.stringify(own)]));
}
