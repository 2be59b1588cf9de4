/** Finds the item that each prediction answers. */
import { baseName } from '../../data/references';
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { folded, withoutZeroDecimals } from '../../common/spelling';
import { isScorable, type Entry, type Scorable } from '../data';
import type { Prediction } from './predictions';

/** One image is `123`, `123.jpg` and `val2014/COCO_val2014_000000000123.jpg`. */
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
  return (name) =>
    name === ''
      ? []
      : (exact.get(name) ?? (loose ??= groupBy(entries, (entry) => looseKey(nameOf(entry)))).get(looseKey(name)) ?? []);
}

function asks({ asked }: Prediction, entry: Entry): boolean {
  const question = isScorable(entry) ? entry.example.question : undefined;
  return asked === undefined || question === undefined || plain(asked).includes(plain(question));
}

export class Matcher {
  private readonly byId: (id: string) => Entry[];
  private readonly byImage: (image: string) => Scorable[];

  constructor(
    private readonly entries: readonly Entry[],
    private readonly dataName: string,
  ) {
    this.byId = indexBy(entries, ({ id }) => id);
    this.byImage = indexBy(entries.filter(isScorable), ({ example }) => imageKey(example.image ?? ''));
  }

  /** By the item's position. A prediction for a row that cannot be scored is dropped with it. */
  match(predictions: readonly Prediction[]): Map<number, Prediction> {
    const matched = new Map<number, Prediction>();
    for (const prediction of predictions) {
      const candidates = this.candidatesFor(prediction);
      // An image may be asked the same question twice.
      const entry = candidates.find(({ position }) => !matched.has(position));
      if (entry) {
        if (isScorable(entry)) matched.set(entry.position, prediction);
        continue;
      }
      const [{ place, names, position }, [taken]] = [prediction, candidates];
      throw new InputError(
        taken
          ? `${place}: item ${taken.id} has a prediction already (${matched.get(taken.position)!.place}). Keep one.`
          : `${place}: the prediction for ${names[0] ?? `doc_id ${position}`} has no reference in ${this.dataName}. ` +
              'Give the annotations of the split that it was made on, or remove it.',
      );
    }
    return matched;
  }

  private candidatesFor(prediction: Prediction): Entry[] {
    const { names, position, asked } = prediction;
    const [own, twin] = this.byId(names[0] ?? '');
    if (own && !twin && (own.hasOwnId || asks(prediction, own))) return [own];
    for (const name of names) {
      const pictured = this.byImage(imageKey(name));
      const fitting = pictured.filter((entry) => asks(prediction, entry));
      // LLaVA's TextVQA files name only the image, and one question may be a part of another.
      const opening = plain(asked?.split('\n')[0] ?? '');
      const exact = fitting.filter(({ example }) => plain(example.question ?? '') === opening);
      if (exact.length > 0 && opening !== '') return exact;
      if (fitting.length === 1) return fitting;
    }
    const placed = this.entries[position ?? -1];
    return names.length === 0 && placed && asks(prediction, placed) ? [placed] : [];
  }
}
