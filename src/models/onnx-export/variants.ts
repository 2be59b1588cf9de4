/** Which of a folder's ONNX files is run. docs/exports.md states the rule. */
import type { Folder } from '../../data/files';
import { InputError } from '../../common/errors';
import type { Precision } from '../../requests/engine';

export interface Variant {
  /** Its path in the folder. */
  name: string;
  /** Of the names of all its graphs. */
  ending: string;
  rounding: string;
  precision: Precision;
}

/** An export's rounding shows in the ending of its name, which transformers.js calls its dtype. */
const ROUNDINGS: Record<Precision, Record<string, string>> = {
  f32: { '': 'float32' },
  q8: { _quantized: 'int8', _int8: 'int8', _uint8: 'uint8' },
  q4: { _q4: 'int4', _bnb4: 'bitsandbytes 4-bit' },
};
/** Half-precision activations overflow in some models, and leave numbers that look right. */
const HALF_ENDINGS = ['_fp16', '_q4f16'];

/** The study's own precision, then the finer ones, then the coarser ones. */
const PREFERENCE: Record<Precision, Precision[]> = {
  f32: ['f32', 'q8', 'q4'],
  q8: ['q8', 'f32', 'q4'],
  q4: ['q4', 'q8', 'f32'],
};

/** A vision-language model has three graphs, and is known by this one. */
export const JOINED_DECODER = 'decoder_model_merged';

export async function findGraph(folder: Folder, ending: string, stems = ['model']): Promise<string | undefined> {
  const names = stems.flatMap((stem) => [`onnx/${stem}${ending}.onnx`, `${stem}${ending}.onnx`]);
  for (const name of names) if (await folder.file(name)) return name;
  return undefined;
}

const findDecoder = (folder: Folder, ending: string): Promise<string | undefined> =>
  findGraph(folder, ending, ['model', JOINED_DECODER]);

export async function pickVariant(folder: Folder, wanted: Precision): Promise<Variant | undefined> {
  for (const precision of PREFERENCE[wanted]) {
    for (const [ending, rounding] of Object.entries(ROUNDINGS[precision])) {
      const name = await findDecoder(folder, ending);
      if (name) return { name, ending, rounding, precision };
    }
  }
  for (const ending of HALF_ENDINGS) {
    const name = await findDecoder(folder, ending);
    if (!name) continue;
    throw new InputError(
      `${folder.label}/${name}: this export computes in float16, which can overflow unnoticed, so it is not run. ` +
        'Put model.onnx, model_quantized.onnx or model_q4.onnx beside it, or use the safetensors checkpoint.',
    );
  }
  return undefined;
}
