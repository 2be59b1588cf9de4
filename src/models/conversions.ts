/** Formats that are not read, each with the line that converts it. */
import type { Folder } from '../data/files';
import { baseName, hubReference } from '../data/references';
import { InputError } from '../common/errors';

type Place = Pick<Folder, 'label' | 'revision'>;

const literal = (text: string): string => `'${text.replaceAll('\\', '/').replace(/['"$`]/g, '\\$&')}'`;

interface Loading {
  /** Arguments for both the model and the tokenizer. */
  options?: string;
  modelOptions?: string;
  afterwards?: string;
}

function resaving({ label, revision }: Place, { options = '', modelOptions = '', afterwards = '' }: Loading): string {
  const hub = revision === undefined ? undefined : hubReference(label);
  const place = hub ? `${literal(hub.repository)}, revision=${literal(hub.revision)}` : literal(label);
  return (
    'Convert it with this line, and name the folder ./converted: python -c "import transformers as t; ' +
    `t.AutoModelForCausalLM.from_pretrained(${place}${options}${modelOptions})${afterwards}.save_pretrained('converted'); ` +
    `t.AutoTokenizer.from_pretrained(${place}${options}).save_pretrained('converted')"`
  );
}

export function pickledModel(folder: Place, file: string): InputError {
  return new InputError(`${folder.label}: ${file} is not read, only safetensors. ${resaving(folder, {})}`);
}

export function ggufModel(folder: Place, file: string): InputError {
  const mend = resaving(folder, {
    options: `, gguf_file=${literal(file)}`,
    modelOptions: ', quantization_config=t.GgufConfig(dequantize=True)',
  });
  return new InputError(`${folder.label}: ${file} is not read, only safetensors. ${mend}`);
}

export function ggufFile(path: string): InputError {
  const file = baseName(path);
  return ggufModel({ label: path.slice(0, -file.length - 1) || '.' }, file);
}

export function bitsAndBytesModel(folder: Place): InputError {
  const mend = resaving(folder, { afterwards: '.dequantize()' });
  return new InputError(`${folder.label}: these weights are already quantized, by bitsandbytes. ${mend}`);
}

export function pickledAdapter({ label }: Place): InputError {
  return new InputError(
    `${label}: adapter_model.bin is not read, only safetensors. Convert it with this line, in its folder: ` +
      `python -c "import torch, safetensors.torch as s; w = torch.load('adapter_model.bin', map_location='cpu'); ` +
      `s.save_file({k: w[k].contiguous().clone() for k in w}, 'adapter_model.safetensors')"`,
  );
}
