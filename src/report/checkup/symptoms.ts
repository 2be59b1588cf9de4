/** How a checkpoint's replies went wrong, in the words of someone who has read them. */
import { groupBy } from '../../common/groups';
import { range } from '../../common/numbers';
import { languageName } from '../../common/words';
import { isRecordText } from '../../scoring/own/json-answer';
import { isLoop, isRefusal, languageIn, wordsOf } from '../../scoring/traits';
import { generatedTexts, isCut } from '../../tasks/record';
import type { Case } from './roles';

/** A symptom is named if at least this share of the lost items shows it. */
const COMMON = 1 / 3;
/** So many replies are too few to show a habit. */
const FEWEST = 3;
/** In words. */
const LONGEST_HABIT = 8;

const RUNS_ON = 'it now runs on where the base stops';

interface Reply {
  text: string;
  isCut: boolean;
}

export interface LostItem {
  task: number;
  item: number;
  /** It completes a sentence, as in "it now answers in JSON". */
  symptom?: string;
}

const isNew = (holds: (text: string) => boolean, before: Reply, after: Reply): boolean =>
  holds(after.text) && !holds(before.text);

function languageChange(before: Reply, after: Reply): string | undefined {
  const [was, is] = [languageIn(before.text), languageIn(after.text)];
  if (is === undefined || is === (was ?? 'en')) return undefined;
  return `it now answers in ${is === 'other' ? 'another language' : languageName(is)}`;
}

/** The most telling comes first, since a reply in another language may also be longer. */
function symptomOf(before: Reply, after: Reply, habit?: string): string | undefined {
  if (after.text === '') return 'it now says nothing';
  if (isNew(isRecordText, before, after)) return 'it now answers in JSON';
  if (isNew(isRefusal, before, after)) return 'it now refuses';
  const language = languageChange(before, after);
  if (language) return language;
  if (habit && isNew((text) => text.startsWith(habit), before, after)) return `its replies now open with “${habit}”`;
  if (isNew(isLoop, before, after)) return 'it now repeats itself';
  if (after.isCut && !before.isCut) return RUNS_ON;
  if (isNew(isRefusal, after, before)) return 'it no longer declines';
  if (isNew((text) => wordsOf(text).length <= 2, before, after)) return 'it now answers in a word or two';
}

/** The longest run of words that half of the replies open with, where the base's did not. */
function habitIn(pairs: readonly Reply[][]): string | undefined {
  const opening = ({ text }: Reply, words: number): string =>
    text
      .match(/\s*\S+/g)
      ?.slice(0, words)
      .join('') ?? '';
  const changed = pairs.flatMap(([before, after]) => (opening(before!, 1) === opening(after!, 1) ? [] : after!));
  const habits = range(LONGEST_HABIT).map((last) =>
    [...groupBy(changed, (reply) => opening(reply, last + 1))].find(
      ([, own]) => own.length >= Math.max(FEWEST, pairs.length / 2),
    ),
  );
  const habit = habits.findLast(Boolean)?.[0];
  // Many replies open with "The" or "I" by chance.
  return habit && !/^\p{Lu}\p{Ll}*$/u.test(habit) ? habit : undefined;
}

/** The items that the base got right and this stage does not. Only those with a written reply have a symptom. */
export function lostItems({ result, samples }: Case, stage: number, tasks: readonly number[]): LostItem[] {
  const lost = tasks.flatMap((task) => {
    const [before, after] = [0, stage].map((one) => samples[task]!.scores[one]!);
    const ids = new Set(
      after!.flatMap(({ id, score, text }, at) => (text !== undefined && score < before![at]!.score ? id : [])),
    );
    return result.tasks[task]!.items.flatMap(({ id }, item) => (ids.has(id) ? { task, item } : []));
  });
  const pairs = lost.map(({ task, item }) =>
    [0, stage].map((one): Reply => {
      const responses = result.responses[one]![task]![item]!;
      return { text: generatedTexts(responses)[0]!.trim(), isCut: isCut(responses) };
    }),
  );
  const habit = habitIn(pairs);
  return lost.map(({ task, item }, at) => {
    const [{ target }, [before, after]] = [result.tasks[task]!.items[item]!, pairs[at] as [Reply, Reply]];
    const isUnended = target.kind === 'check' && target.check === 'stops' && after.isCut;
    return { task, item, symptom: isUnended ? RUNS_ON : symptomOf(before, after, habit) };
  });
}

/** The commonest comes first. */
export function commonSymptoms(lost: readonly LostItem[]): string[] {
  return [...groupBy(lost, ({ symptom }) => symptom)]
    .filter(([, own]) => own.length >= Math.max(FEWEST, COMMON * lost.length))
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([symptom]) => symptom ?? []);
}

/** The commonest symptoms over several tasks. A failure to stop shows in one task alone, and is named all the same. */
export function symptomsOver(lost: readonly LostItem[]): string[] {
  const byTask = Array.from(groupBy(lost, ({ task }) => task).values(), (own) => commonSymptoms(own)[0]);
  return [...new Set([...commonSymptoms(lost), ...(byTask.includes(RUNS_ON) ? [RUNS_ON] : [])])];
}
