/** Puts the stages in order, from evidence. File times and the alphabet do not count as evidence. */
import { list } from '../common/words';
import type { FileStamp } from '../data/files';
import { baseName } from '../data/references';
import type { Decision } from '../result/reading';
import { saysBase, saysFinal, saysTuned, seemsLater, stageNumberIn, stepIn } from './names';
import { abridged, argument } from './questions';

/** What is known of a stage that has a log or a file of its own. */
export interface Origin {
  name: string;
  model: string;
  /** The model that an adapter was put on. */
  base?: string;
  /** The names of its file and its folder that the other stages do not share. */
  path: string;
  /** Its position among the files, if the user gave them in order. */
  place?: number;
  files: FileStamp[];
}

interface Ordered {
  order: string[];
  /** It is absent for a single stage. */
  decision?: Decision;
}

const isBase = ({ model, path }: Origin): boolean => saysBase(baseName(model)) || saysBase(path);
const numberOf = ({ name, path }: Origin): number =>
  stageNumberIn(name) ?? Number(/^\d{1,3}(?=[-_ ]\D)/.exec(path)?.[0]);

function hasEarlierStep(a: Origin, b: Origin): boolean {
  const [first, second] = [a, b].map(({ model, path }) => stepIn(model) ?? stepIn(path));
  return !!first && first.training === second?.training && first.number < second.number;
}

const hasEarlierName = (a: Origin, b: Origin): boolean =>
  (a.model !== '' && b.model.startsWith(a.model) && saysTuned(b.model.slice(a.model.length))) ||
  (stepIn(a.model) !== undefined && !stepIn(b.model) && (saysFinal(b.name) || a.model.startsWith(`${b.model}/`)));

/** The first of these that tells two stages apart decides their order. */
const EVIDENCE: [ground: string, comesFirst: (a: Origin, b: Origin) => boolean][] = [
  ['their step numbers', hasEarlierStep],
  ['their place among the arguments', (a, b) => a.place! < b.place!],
  ['an adapter’s base', (a, b) => a.model !== '' && a.model === b.base],
  ['the name that says base', (a, b) => isBase(a) && !isBase(b)],
  ['their names', hasEarlierName],
  ['their numbers', (a, b) => numberOf(a) < numberOf(b)],
];

/** Says why `a` came before `b`, if it did. */
function groundFor(a: Origin, b: Origin): string | undefined {
  const first = EVIDENCE.find(([, comesFirst]) => comesFirst(a, b) || comesFirst(b, a));
  return first?.[1](a, b) ? first[0] : undefined;
}

const settled = (order: string[], how: string): Ordered =>
  order.length > 1 ? { order, decision: { about: 'order', ground: `The stages are in ${how}.` } } : { order };

/** `order` is proposed, and `other` is a second order that the files allow. */
function asked(order: string[], other: readonly string[], cause: string): Ordered {
  const parting = order.findIndex((name, at) => name !== other[at]);
  const readings = [order, other].map((own) => ({
    label: `"${own[parting]}" came earlier`,
    example: abridged(own, ' → '),
    flag: `--order ${argument(own.join())}`,
    answer: { order: own.map((name) => order.indexOf(name)) },
  }));
  const question = { text: `In which order were the stages trained? ${cause}`, readings };
  return { order, decision: { about: 'order', question } };
}

/** Orders stages that came in separate files. */
export function orderOfFiles(origins: readonly Origin[]): Ordered {
  const earlier = new Map(origins.map((own) => [own, origins.filter((other) => groundFor(other, own)).length]));
  const sorted = origins.toSorted((a, b) => earlier.get(a)! - earlier.get(b)!);
  const order = sorted.map(({ name }) => name);
  const grounds = sorted.slice(1).map((origin, at) => groundFor(sorted[at]!, origin));
  const open = grounds.indexOf(undefined);
  if (open < 0) return settled(order, `order by ${list([...new Set(grounds as string[])])}`);
  // A stage that is not known to precede any other may as well be the last.
  const isFree = !sorted.some((later) => groundFor(sorted[open]!, later));
  const other = order.toSpliced(open, 1).toSpliced(isFree ? order.length : open + 1, 0, order[open]!);
  return asked(order, other, `Nothing in the files says whether "${order[open]}" came before "${order[open + 1]}".`);
}

const numberInName = (name: string): number =>
  stepIn(name)?.number ?? stageNumberIn(name) ?? Number(name.replace(',', '.'));

/** A table's own order stands, except that a base comes first and that numbers are sorted. */
export function orderInTable(names: readonly string[], areNamedAfterTasks: boolean): Ordered {
  const bases = names.filter(saysBase);
  const base = bases.length === 1 ? bases : [];
  const later = names.filter((name) => name !== base[0]);
  const steps = later.filter((name) => !saysFinal(name)).sort((a, b) => numberInName(a) - numberInName(b));
  const isOneTraining = new Set(steps.map((name) => stepIn(name)?.training)).size === 1;
  const isNumbered = isOneTraining && !steps.map(numberInName).includes(NaN);
  const order = isNumbered ? [...base, ...steps, ...later.filter(saysFinal)] : [...base, ...later];
  if (!isNumbered && !areNamedAfterTasks) {
    const [first = '', last = ''] = [names[0], names.at(-1)];
    if (names.length > 2 && last === base[0])
      return asked(order, names.toReversed(), `"${last}" stands last, so the table may list the newest first.`);
    if (bases.length === 0 && seemsLater(first, last))
      return asked(order, names.toReversed(), `"${first}" stands first, but may have been trained from "${last}".`);
  }
  if (order.every((name, at) => name === names[at])) return settled(order, 'the table’s order');
  return settled(order, `order by ${isNumbered ? 'their numbers' : 'the name that says base'}`);
}
