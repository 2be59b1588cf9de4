/** Some vision-language trainers save what they trained besides the LoRA, such as the projector, in a file of their own. */
import { InputError } from '../../common/errors';
import type { Folder } from '../../data/files';
import { ORIGINAL_LLAVA } from '../architectures/vision/llava';

/** They write the file even if they trained nothing else. It is then smaller than this. */
const EMPTY_BYTES = 2048;

const MENDS = {
  'non_lora_trainables.bin': ORIGINAL_LLAVA,
  'non_lora_state_dict.bin':
    "it holds weights that are no part of the adapter. Merge both into the base with the trainer's own script, " +
    'and give the result as the stage\'s "model".',
};

/** The adapter alone would be another model than the one that was trained. */
export async function refuseOtherWeights(folder: Folder): Promise<void> {
  for (const [name, mend] of Object.entries(MENDS)) {
    const file = folder.names.includes(name) ? await folder.file(name) : undefined;
    if (file && file.size > EMPTY_BYTES) throw new InputError(`${folder.label}/${name}: ${mend}`);
  }
}
