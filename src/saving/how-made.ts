/** Says in sentences how a stage's weights come about, for its card. */
import { list } from '../common/words';
import { baseName, hubReference } from '../data/references';
import { hiderOf } from '../result/shareable';
import { foldersOf, stepsOf, type StageFolder, type Weights } from '../run/stages/source';

const METHODS = { linear: 'a linear merge', slerp: 'a SLERP merge', model_stock: 'a Model Stock merge' };

/** Each step that later ones build on gets a number, since merges of merges do not fit one sentence. */
export function howMadeOf(stage: Weights, name: string): string[] {
  const hide = hiderOf(foldersOf(stage).map(({ reference }) => reference));
  function sourceOf({ reference, folder }: StageFolder): string {
    const hub = folder.revision && hubReference(reference);
    if (hub) return `${hub.repository} (commit ${folder.revision!.slice(0, 7)})`;
    // The same last name in two folders, such as checkpoint-500, needs the names before it.
    const isAlone = foldersOf(stage).filter((other) => baseName(other.reference) === baseName(reference)).length === 1;
    return isAlone ? baseName(hide(reference)) : hide(reference).replace(/^\.\//, '');
  }

  const steps = [...stepsOf(stage)].filter((step): step is Weights => step === stage || step.kind !== 'checkpoint');
  const nameOf = (step: Weights): string =>
    step.kind === 'checkpoint' ? sourceOf(step.own) : `step ${steps.indexOf(step) + 1}`;
  function describe(step: Weights): string {
    if (step.kind === 'checkpoint') return `a copy of ${sourceOf(step.own)}`;
    if (step.kind === 'adapters') return `${nameOf(step.base)} with the adapter ${sourceOf(step.own)}`;
    const [{ rule }, parts] = [step, step.parts.map(nameOf)];
    return rule.method === 'model_stock'
      ? `${METHODS[rule.method]} of ${list(parts.slice(0, -1))}, with ${parts.at(-1)} as its base`
      : `${METHODS[rule.method]} of ${list(parts)}, in which the second has the weight ${rule.weight}`;
  }
  return steps.map(
    (step, place) => `${step === stage ? `The stage "${name}"` : `Step ${place + 1}`} is ${describe(step)}.`,
  );
}
