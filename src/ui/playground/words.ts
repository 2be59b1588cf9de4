/** How the page names settings and scenes. */
import { count } from '../../common/words';
import type { Base, Settings } from '../../playground/settings';
import type { Scene, Thing } from '../../playground/world/scene';

export const BASES: Record<Base, string> = { untuned: 'Untuned', joint: 'Jointly tuned' };

export const CELLS = ['top', 'middle', 'bottom'].flatMap((row) =>
  ['left', 'centre', 'right'].map((column) => `${row} ${column}`),
);

export const thingName = (thing: Thing): string =>
  thing.kind === 'sign' ? `${thing.colour} sign “${thing.word}”` : `${thing.size} ${thing.colour} ${thing.kind}`;

export const sceneName = ({ place, things }: Scene): string =>
  `A ${place}. ${things.map((thing) => `At the ${CELLS[thing.cell]}: ${thingName(thing)}.`).join(' ')}`;

/** The settings beside the order and the method. */
export const lesserSettings = ({ base, steps, rate, seed }: Settings): string[] => [
  `${BASES[base].toLowerCase()} base`,
  `${count(steps, 'step')} a stage`,
  `rate ${rate}`,
  `seed ${seed}`,
];
