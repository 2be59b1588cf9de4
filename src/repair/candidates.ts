/** The stages that a repair tries, the cheap ones first. */
import { byLayer } from '../requests/trainer';
import type { WeightsStage } from '../run/stages/source';
import { checkpointUnder } from '../saving/complete';
import { isPlainLora, savedForm } from '../saving/saved-form';
import type { Stage } from '../study/study';
import type { Snapshot } from './fit';
import type { Lineage, Workshop } from './workshop';

/** The fine-tune's share in a mix with its base. For a LoRA, that is the adapter scaled. */
const SCALES = [0.8, 0.65, 0.5];
const MOST_EARLIER = 4;

export interface Candidate {
  kind: 'earlier' | 'scaled' | 'fitted';
  stage: Stage;
  /** It completes "It is …". */
  description: string;
}

/** The fine-tune comes first, since a merge has the tokenizer and the chat template of its first part. */
export const scaled = ({ base, tuned }: Lineage, scale: number): Stage => ({
  name: `scaled by ${scale}`,
  merge: { method: 'linear', of: [tuned.name, base.name], weight: 1 - scale },
  learned: [],
});

export function cheapCandidates(lineage: Lineage, isLora: boolean): Candidate[] {
  const { base, earlier, tuned } = lineage;
  const stride = Math.ceil(earlier.length / MOST_EARLIER);
  const spread = earlier.filter((_, place) => (earlier.length - 1 - place) % stride === 0);
  return [
    ...spread.map((stage): Candidate => ({ kind: 'earlier', stage, description: `the earlier "${stage.name}"` })),
    ...SCALES.map((weight): Candidate => ({
      kind: 'scaled',
      stage: scaled(lineage, weight),
      description: isLora
        ? `"${tuned.name}" with its adapter scaled by ${weight}`
        : `a linear merge of "${base.name}" and "${tuned.name}", in which the second has the weight ${weight}`,
    })),
  ];
}

/** The stage of an adapter that takes the place of a stage's own. */
export const inPlaceOf = (stage: WeightsStage, adapter: string): Pick<Stage, 'model' | 'adapters'> => ({
  model: checkpointUnder(stage).own.reference,
  adapters: [adapter],
});

/** `opened` is the stage of `start`, which the fit began with. */
export async function fittedCandidate(
  workshop: Workshop,
  start: Pick<Candidate, 'stage' | 'description'>,
  opened: WeightsStage,
  { steps, layers, factors, isHalfway }: Snapshot,
): Promise<Candidate> {
  const name = `${isHalfway ? 'half of' : 'fitted for'} ${steps} steps`;
  const fitted = isHalfway ? `moved halfway to a fit of ${steps} steps` : `fitted for ${steps} steps`;
  const { folder } = await savedForm(opened, { adapters: byLayer(layers, factors) });
  const reference = workshop.addFolder(`./${name}`, folder);
  const onTop = { ...start.stage, adapters: [...(start.stage.adapters ?? []), reference] };
  return {
    kind: 'fitted',
    stage: { ...(isPlainLora(opened) ? inPlaceOf(opened, reference) : onTop), name, learned: [] },
    description: `${start.description}, ${isPlainLora(opened) ? 'then' : 'plus a corrective adapter that was'} ${fitted}`,
  };
}
