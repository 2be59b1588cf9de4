/** The door of this folder: it turns a GGUF file into the config, tensors and tokenizer of the checkpoint that it holds. */
import type { SourceFile } from '../../data/files';
import { InputError, isInputError } from '../../common/errors';
import { modelOf } from '../architectures/architectures';
import type { Assembly } from '../assembly';
import { readRows } from '../weights/weights';
import { describe, type RopeTensors } from './families';
import { checkStorage, quantizationOf, readGgufHeader, type Metadata } from './header';
import { tensorsFor } from './tensors';
import { textOf } from './vocabulary';

const ROPE_TENSORS = ['rope_freqs', 'rope_factors_short', 'rope_factors_long'];

function checkWholeModel(metadata: Metadata): void {
  const [type = 'model', parts = 1] = [metadata['general.type'], metadata['split.count']];
  if (type === 'adapter')
    throw new InputError('it is an adapter. List the folder that it was converted from under the stage\'s "adapters".');
  if (type !== 'model')
    throw new InputError(`its type is "${type}", so it holds no language model. Name the model's own file.`);
  if (Number(parts) > 1)
    throw new InputError(
      `it is one of ${parts} parts. Join them with "llama-gguf-split --merge", and name the joined file.`,
    );
}

async function assemble(name: string, file: SourceFile): Promise<Assembly> {
  const header = await readGgufHeader(file);
  checkWholeModel(header.metadata);
  const stored = new Map(header.tensors);
  for (const tensor of stored.values()) checkStorage(tensor);
  const rope: RopeTensors = {};
  for (const key of ROPE_TENSORS) {
    const tensor = stored.get(`${key}.weight`);
    if (tensor) rope[key] = [...(await readRows(tensor, (_, start, end) => file.read(start, end)))];
    stored.delete(`${key}.weight`);
  }
  const described = describe(header, rope);
  const model = modelOf(described.config);
  return {
    config: described.config,
    model,
    tensors: tensorsFor(model, described, stored),
    ...textOf(header.metadata, file.label),
    ggufType: quantizationOf(header),
    files: [{ name, file, values: file }],
  };
}

/** A file that cannot be run costs only its own scores, since it may merely lie in a trainer's folder. */
export async function readGguf(name: string, file: SourceFile): Promise<Assembly> {
  try {
    return await assemble(name, file);
  } catch (error) {
    // A file that could not be read has said so itself.
    if (!isInputError(error) || error.message.startsWith(file.label)) throw error;
    throw new InputError(`${file.label}: ${error.message}`, { isDamaged: true });
  }
}
