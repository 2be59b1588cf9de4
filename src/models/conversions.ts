/** The errors for formats that Ebbline does not read. Each gives a command that converts the model. */
import type { Folder } from '../data/files';
import { hubReference } from '../data/references';
import { InputError } from '../common/errors';

type Place = Pick<Folder, 'label' | 'names' | 'revision'>;

const literal = (text: string): string => `'${text.replaceAll('\\', '/').replace(/['"$`]/g, '\\$&')}'`;

/** `afterwards` is a call on the loaded model. */
function refusal(folder: Place, cause: string, { afterwards = '' } = {}): InputError {
  const hub = folder.revision === undefined ? undefined : hubReference(folder.label);
  const place = hub ? `${literal(hub.repository)}, revision=${literal(hub.revision)}` : literal(folder.label);
  return new InputError(
    `${folder.label}: ${cause}. ` +
      'Convert it with this line, and name the folder ./converted: python -c "import transformers as t; ' +
      `t.AutoModelForCausalLM.from_pretrained(${place})${afterwards}.save_pretrained('converted'); ` +
      `t.AutoTokenizer.from_pretrained(${place}).save_pretrained('converted')"`,
  );
}

export function bitsAndBytesModel(folder: Place): InputError {
  return refusal(folder, 'these weights are already quantized, by bitsandbytes', { afterwards: '.dequantize()' });
}
