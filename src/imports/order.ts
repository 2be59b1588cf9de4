/** The order of the stages, from evidence. The times of files and the alphabet are none. */
import { baseName } from '../data/references';
import type { Decision } from '../result/reading';
import { list } from '../common/words';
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
  /** Among the files, where the user put them in order. */
  place?: number;
}

type Evidence = [words: string, comesFirst: (a: Origin, b: Origin) => boolean];

const isBase = ({ model, path }: Origin): boolean => saysBase(baseName(model)) || saysBase(path);
const numberOf = ({ name, path }: Origin): number =>
  stageNumberIn(name) ?? Number(/^\d{1,3}(?=[-_ ]\D)/.exec(path)?.[0]);

const BY_STEPS: Evidence = [
  'their step numbers',
  (a, b) => {
    const [first, second] = [a, b].map(({ model, path }) => stepIn(model) ?? stepIn(path));
    return !!first && first.training === second?.training && first.number < second.number;
  },
];
const BY_ADAPTER: Evidence = ['an adapter’s base', (a, b) => a.model !== '' && a.model === b.base];
const BY_PLACE: Evidence = ['their place among the arguments', (a, b) => a.place! < b.place!];
const BY_NAMES: Evidence[] = [
  ['the name that says base', (a, b) => isBase(a) && !isBase(b)],
  [
    'their names',
    (a, b) =>
      (a.model !== '' && b.model.startsWith(a.model) && saysTuned(b.model.slice(a.model.length))) ||
      (stepIn(a.model) !== undefined && !stepIn(b.model) && (saysFinal(b.name) || a.model.startsWith(`${b.model}/`))),
  ],
  ['their numbers', (a, b) => numberOf(a) < numberOf(b)],
];

/** `names` are in the order that is proposed, and `other` is a second that the files allow. */
function asked(names: readonly string[], other: readonly string[], cause: string): Decision {
  const readings = [names, other].map((own) => {
    const order = own.map((name) => names.indexOf(name));
    const differing = own[names.findIndex((name, at) => name !== other[at])];
    return {
      label: `"${differing}" came earlier`,
      example: abridged(own, ' → '),
      flag: `--order ${argument(own.join())}`,
      answer: { order },
    };
  });
  return { about: 'order', question: { text: `In which order were the stages trained? ${cause}`, readings } };
}

/** Of stages that came in separate files. */
export function orderOfFiles(origins: readonly Origin[]): { order: string[]; decision?: Decision } {
  const evidence = [BY_STEPS, BY_PLACE, BY_ADAPTER, ...BY_NAMES];
  function groundFor(a: Origin, b: Origin): string | undefined {
    const first = evidence.find(([, comesFirst]) => comesFirst(a, b) || comesFirst(b, a));
    return first?.[1](a, b) ? first[0] : undefined;
  }
  const earlier = new Map(origins.map((own) => [own, origins.filter((other) => groundFor(other, own)).length]));
  const sorted = origins.toSorted((a, b) => earlier.get(a)! - earlier.get(b)!);
  const order = sorted.map(({ name }) => name);
  const grounds = sorted.slice(1).map((origin, at) => groundFor(sorted[at]!, origin));
  if (grounds.length === 0) return { order };
  const open = grounds.indexOf(undefined);
  if (open >= 0) {
    const cause = `Nothing in the files says whether "${order[open]}" came before "${order[open + 1]}".`;
    // A stage that is known to precede none may as well be the last.
    const isFree = !sorted.some((later) => groundFor(sorted[open]!, later));
    const other = order.toSpliced(open, 1).toSpliced(isFree ? order.length : open + 1, 0, order[open]!);
    return { order, decision: asked(order, other, cause) };
  }
  const ground = `The stages are in order by ${list([...new Set(grounds as string[])])}.`;
  return { order, decision: { about: 'order', ground } };
}

/** A table's own order stands, except that a base leads and that numbers sort. */
export function orderInTable(names: readonly string[], isEachATask: boolean): { order: string[]; decision?: Decision } {
  const bases = names.filter(saysBase);
  const base = bases.length === 1 ? bases : [];
  const [rest, finals] = [false, true].map((isFinal) =>
    names.filter((name) => name !== base[0] && saysFinal(name) === isFinal),
  ) as [string[], string[]];
  const numbered = (name: string): number =>
    stepIn(name)?.number ?? stageNumberIn(name) ?? Number(name.replace(',', '.'));
  const isNumbered =
    rest.every((name) => !Number.isNaN(numbered(name))) &&
    new Set(rest.map((name) => stepIn(name)?.training)).size === 1;
  const order = isNumbered
    ? [...base, ...rest.toSorted((a, b) => numbered(a) - numbered(b)), ...finals]
    : [...base, ...names.filter((name) => name !== base[0])];
  if (!isNumbered && !isEachATask && names.length > 2 && names.at(-1) === base[0]) {
    return {
      order,
      decision: asked(order, names.toReversed(), `"${base[0]}" stands last, so the table may list the newest first.`),
    };
  }
  const [first = '', last = ''] = [names[0], names.at(-1)];
  if (!isNumbered && !isEachATask && bases.length === 0 && seemsLater(first, last)) {
    const cause = `"${first}" stands first, but may have been trained from "${last}".`;
    return { order, decision: asked(order, names.toReversed(), cause) };
  }
  const isAsWritten = order.every((name, at) => name === names[at]);
  const ground = isAsWritten
    ? 'The stages are in the table’s order.'
    : `The stages are in order by ${isNumbered ? 'their numbers' : 'the name that says base'}.`;
  return { order, decision: names.length > 1 ? { about: 'order', ground } : undefined };
}
