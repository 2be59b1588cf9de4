/** Where an image stands in a prompt, as transformers' Idefics3 and SmolVLM processors write it. */
import { InputError } from '../../common/errors';
import { range } from '../../common/numbers';

const IMAGE = '<image>';
const BORDER = '<fake_token_around_image>';

/** Both are 0 for an image that is not split. The whole image is one more tile, and the last. */
export interface Grid {
  rows: number;
  columns: number;
}

export const tileCount = ({ rows, columns }: Grid): number => rows * columns + 1;

/** The context with a placeholder for each of the image's tokens. */
export function imagePrompt(context: string, { rows, columns }: Grid, tokensPerTile: number): string {
  const tile = (name: string): string => `${BORDER}<${name}>${IMAGE.repeat(tokensPerTile)}`;
  const lines = range(rows).map((row) => range(columns).map((column) => tile(`row_${row + 1}_col_${column + 1}`)));
  const parts = rows > 0 ? `${lines.map((line) => line.join('')).join('\n')}\n\n` : '';

  const around = context.split(IMAGE);
  if (around.length > 2) {
    throw new InputError(`its prompt holds ${IMAGE} more than once, for one image. Remove ${IMAGE} from the question.`);
  }
  return (around.length === 2 ? around : ['', context]).join(parts + tile('global-img') + BORDER);
}
