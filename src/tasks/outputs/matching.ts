/** Finds the item that each prediction answers. */
import { baseName } from '../../data/references';
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { folded, withoutZeroDecimals } from '../../common/spelling';
import { idOf, isScorable, type Entry } from '../data';
import type { Prediction } from './predictions';

export type Matched = Map<number, Prediction>;

/** Gives one key for `123`, `123.jpg` and `val2014/COCO_val2014_000000000123.jpg`, which all name one image. */
export const imageKey = (name: string): string =>
  baseName(name)
    .normalize()
    .replace(/\.\w{3,4}$/, '')
    .replace(/^(COCO_\w+_)?0*(?=\d+$)/i, '');

const plain = (text: string): string => folded(text).replace(/\s+/g, ' ').trim();

const looseKey = (name: string): string => folded(withoutZeroDecimals(name));

/** Finds entries by a name as it is written, or else in another letter case or with the decimals of a spreadsheet. */
function indexBy<T>(entries: readonly T[], nameOf: (entry: T) => string): (name: string) => T[] {
  const exact = groupBy(entries, nameOf);
  let loose: Map<string, T[]> | undefined;
  const findLoosely = (name: string): T[] | undefined =>
    (loose ??= groupBy(entries, (entry) => looseKey(nameOf(entry)))).get(looseKey(name));
  return (name) => (name === '' ? [] : (exact.get(name) ?? findLoosely(name) ?? []));
}

function asks({ asked }: Prediction, entry: Entry): boolean {
  const question = isScorable(entry) ? entry.example.question : undefined;
  return asked === undefined || question === undefined || plain(asked).includes(plain(question));
}

/** Returns a function that gives a file's predictions by the positions of their rows. */
export function matcherFor(entries: readonly Entry[], dataName: string): (predictions: Prediction[]) => Matched {
  const byId = indexBy(entries, idOf);
  const byImage = indexBy(entries.filter(isScorable), ({ example }) => imageKey(example.image ?? ''));

  function candidatesFor(prediction: Prediction): Entry[] {
    const { names, position, asked } = prediction;
    const [own, twin] = byId(names[0] ?? '');
    if (own && !twin && (own.ownId !== undefined || asks(prediction, own))) return [own];
    for (const name of names) {
      const pictured = byImage(imageKey(name));
      const fitting = pictured.filter((entry) => asks(prediction, entry));
      // LLaVA's TextVQA files name only the image, and one question may be a part of another.
      const opening = plain(asked?.split('\n')[0] ?? '');
      const exact = fitting.filter(({ example }) => plain(example.question ?? '') === opening);
      if (exact.length > 0 && opening !== '') return exact;
      if (fitting.length === 1) return fitting;
    }
    const placed = entries[position ?? -1];
    return names.length === 0 && placed && asks(prediction, placed) ? [placed] : [];
  }

  return (predictions) => {
    const matched: Matched = new Map();
    for (const prediction of predictions) {
      const { place, names, position } = prediction;
      // There are several candidates where an image is asked the same question twice.
      const candidates = candidatesFor(prediction);
      const entry = candidates.find(({ position }) => !matched.has(position)) ?? candidates[0];
      if (!entry) {
        throw new InputError(
          `${place}: the prediction for ${names[0] ?? `doc_id ${position}`} has no reference in ${dataName}. ` +
            'Give the annotations of the split that it was made on, or remove it.',
        );
      }
      const earlier = matched.get(entry.position);
      if (earlier)
        throw new InputError(`${place}: item ${idOf(entry)} has a prediction already (${earlier.place}). Keep one.`);
      if (isScorable(entry)) matched.set(entry.position, prediction);
    }
    return matched;
  };
}
