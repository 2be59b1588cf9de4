/** Whether a run of a lesson came out as its recording did. */
import type { ItemScore } from '../metrics/cell';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { count } from '../common/words';

/** Devices sum in different orders. That moves a document's perplexity by far less than this share. */
const DOCUMENT_TOLERANCE = 1e-3;
/** The same noise can tip a near tie between two words. That is rare, so more changes than this have another cause. */
const NEAR_TIE_SHARE = 0.002;

/** Version 0.1.0 quantized adapters along with their base, and the answers that it stored are still used. */
const OLD_ANSWERS =
  'If an earlier version of Ebbline stored answers here, try a private window or an empty --cache folder.';

export interface Agreement {
  isSame: boolean;
  items: number;
  differing: number;
  text: string;
}

function isSameScore(recorded: ItemScore | null, own: ItemScore | null | undefined): boolean {
  if (!recorded || own?.id !== recorded.id) return false;
  const tolerance = recorded.tokens === undefined ? 1e-9 : DOCUMENT_TOLERANCE * recorded.score;
  return Math.abs(own.score - recorded.score) <= tolerance;
}

export function agreementOf(recording: Result, run: Result): Agreement {
  const own = itemScores(run);
  const matches = itemScores(recording).flatMap((row, stage) =>
    row.flatMap((cell, task) => cell.map((score, item) => isSameScore(score, own[stage]?.[task]?.[item]))),
  );
  const [items, differing] = [matches.length, matches.filter((isSame) => !isSame).length];
  const isSame = differing <= NEAR_TIE_SHARE * items;
  const some = `${differing.toLocaleString('en')} of ${count(items, 'item score')} ${differing === 1 ? 'differs' : 'differ'}`;
  const text = !isSame
    ? `The numbers did not come out the same: ${some} from the recording, which is more than near ties explain. ${OLD_ANSWERS}`
    : differing > 0
      ? `The numbers came out the same, near ties aside: ${some} from the recording.`
      : `The numbers came out the same: all ${count(items, 'item score')} match the recording.`;
  const isStored = run.provenance.stages.every(({ seconds }) => seconds.loading === 0);
  const origin = isStored ? ' No model ran this time, since the answers of an earlier run here were kept.' : '';
  return { isSame, items, differing, text: text + origin };
}
