/** The errors for formats that Ebbline does not read. Each gives a command that converts the model. */
import type { Folder } from '../data/files';
import { baseName, hubReference } from '../data/references';
import { InputError } from '../common/errors';

type Place = Pick<Folder, 'label' | 'names' | 'revision'>;

const literal = (text: string): string => `'${text.replaceAll('\\', '/').replace(/['"$`]/g, '\\$&')}'`;

/** `options` go to both the model and the tokenizer, and `afterwards` is a call on the loaded model. */
function refusal(folder: Place, cause: string, { options = '', modelOptions = '', afterwards = '' } = {}): InputError {
  const hub = folder.revision === undefined ? undefined : hubReference(folder.label);
  const place = hub ? `${literal(hub.repository)}, revision=${literal(hub.revision)}` : literal(folder.label);
  return new InputError(
    `${folder.label}: ${cause}. ` +
      'Convert it with this line, and name the folder ./converted: python -c "import transformers as t; ' +
      `t.AutoModelForCausalLM.from_pretrained(${place}${options}${modelOptions})${afterwards}.save_pretrained('converted'); ` +
      `t.AutoTokenizer.from_pretrained(${place}${options}).save_pretrained('converted')"`,
  );
}

export function ggufModel(folder: Place): InputError | undefined {
  const file = folder.names.find((name) => name.endsWith('.gguf'));
  if (!file) return undefined;
  return refusal(folder, `${file} is not read, only safetensors`, {
    options: `, gguf_file=${literal(file)}`,
    modelOptions: ', quantization_config=t.GgufConfig(dequantize=True)',
  });
}

export function ggufFile(path: string): InputError {
  const file = baseName(path);
  return ggufModel({ label: path.slice(0, -file.length - 1) || '.', names: [file] })!;
}

export function bitsAndBytesModel(folder: Place): InputError {
  return refusal(folder, 'these weights are already quantized, by bitsandbytes', { afterwards: '.dequantize()' });
}
