/** Finds the rows of a task that its training file holds too. A model may know those by heart. */
import { CONVERSATION, QUESTION } from '../benchmarks/own/columns';
import { promptPartsOf, userTurn } from '../benchmarks/own/prompt';
import type { Row } from '../benchmarks/row';
import { isInputError } from '../common/errors';
import { count, list } from '../common/words';
import type { SourceFile, Sources } from '../data/files';
import { checkTable, readTable } from '../data/tables/table';
import type { Task } from '../study/study';
import { rowsOf } from './data';

const LAYOUTS = [[QUESTION], [CONVERSATION], ['text']];
const MOST_NAMED = 5;

/** Letter case, spacing and the system prompt do not make another row. An unreadable row equals none. */
function promptIn(row: Row): string | undefined {
  try {
    const isText = row.has('text') && ![...QUESTION, ...CONVERSATION].some((column) => row.has(column));
    const parts = isText ? undefined : promptPartsOf(row, { needsAnswer: false });
    const turns = parts?.turns.flatMap(({ role, content }) => (role === 'system' ? [] : content)) ?? [];
    const texts = [row.firstOf('image'), ...turns, parts ? userTurn(parts) : row.text('text')];
    return texts.join(' ').toLowerCase().replace(/\s+/g, ' ').trim();
  } catch (error) {
    if (!isInputError(error)) throw error;
  }
}

async function rowsIn(file: SourceFile): Promise<Row[]> {
  await checkTable(file);
  return rowsOf(await readTable(file, LAYOUTS, { needs: 'a column of prompts' }), file);
}

/** A training file that cannot be read costs only this comparison. */
export async function overlapOf(
  { data, trainData }: Task,
  training: SourceFile,
  sources: Sources,
): Promise<{ rows?: number; notice?: string }> {
  try {
    const [own, trained] = [await rowsIn(await sources.file(data!)), new Set((await rowsIn(training)).map(promptIn))];
    trained.delete(undefined);
    const shared = own.filter((row) => trained.has(promptIn(row)));
    if (shared.length === 0) return { rows: 0 };
    const places = shared.slice(0, MOST_NAMED).map(({ place }) => place.slice(place.lastIndexOf(', ') + 2));
    const named = list(shared.length > MOST_NAMED ? [...places, `${shared.length - MOST_NAMED} more`] : places);
    const amount = `${shared.length.toLocaleString('en')} of the ${count(own.length, 'row')}`;
    const notice = `The training file ${trainData} also has the prompts of ${amount} of ${data}: ${named}. A model may know those by heart, so remove them for a fair score.`;
    return { rows: shared.length, notice };
  } catch (error) {
    if (!isInputError(error)) throw error;
    return { notice: `The eval file ${data} was not compared with the training file. ${error.message}` };
  }
}
