/** The format of ready-made ONNX exports. One often comes in several quantizations, and the precision picks a file. */
import * as v from 'valibot';
import type { Folder } from '../../data/files';
import { InputError, located } from '../../common/errors';
import type { Precision } from '../../requests/engine';
import { parseConfig, Size } from '../architectures/config';
import { readerOf, type Checkpoint, type ExportBlueprint, type ExportGraph } from '../checkpoint';
import { handleOf, UsedFiles, type FileHandle } from '../files';
import { openText } from '../tokenizer/text-setup';
import { checkGraphFile, quantizationIn } from './graph-file';
import { loadLibrary, modelClassOf, processorSettings } from './library';

const Config = v.object({
  vocab_size: Size,
  n_positions: v.nullish(Size),
  max_position_embeddings: v.nullish(Size),
  n_ctx: v.nullish(Size),
});
/** lm-evaluation-harness assumes this where a config names no context length. */
const DEFAULT_CONTEXT = 2048;

interface Variant {
  path: string;
  /** The names of all its graphs end with this. */
  suffix: string;
  quantization: string;
  precision: Precision;
}

/** By the suffix of the file's name, which transformers.js calls its dtype. */
const QUANTIZATIONS: Record<Precision, Record<string, string>> = {
  f32: { '': 'float32' },
  q8: { _quantized: 'int8', _int8: 'int8', _uint8: 'uint8' },
  q4: { _q4: 'int4', _bnb4: 'bitsandbytes 4-bit' },
};

/** The study's own precision, then the finer ones, then the coarser ones. */
const PREFERENCE: Record<Precision, Precision[]> = {
  f32: ['f32', 'q8', 'q4'],
  q8: ['q8', 'f32', 'q4'],
  q4: ['q4', 'q8', 'f32'],
};

/** A vision-language model has three graphs, and is recognised by this one. */
const MERGED_DECODER = 'decoder_model_merged';

async function findGraph(folder: Folder, stems: readonly string[]): Promise<string | undefined> {
  const paths = stems.flatMap((stem) => [`onnx/${stem}.onnx`, `${stem}.onnx`]);
  for (const path of paths) if (await folder.file(path)) return path;
  return undefined;
}

const decoders = (suffix: string): string[] => [`model${suffix}`, MERGED_DECODER + suffix];

async function pickVariant(folder: Folder, wanted: Precision): Promise<Variant | undefined> {
  for (const precision of PREFERENCE[wanted]) {
    for (const [suffix, quantization] of Object.entries(QUANTIZATIONS[precision])) {
      const path = await findGraph(folder, decoders(suffix));
      if (path) return { path, suffix, quantization, precision };
    }
  }
  const half = await findGraph(folder, ['_fp16', '_q4f16'].flatMap(decoders));
  if (!half) return undefined;
  throw new InputError(
    `${folder.label}/${half}: this export computes in float16, which can overflow unnoticed, so it is not run. ` +
      'Put model.onnx, model_quantized.onnx or model_q4.onnx beside it, or use the safetensors checkpoint.',
  );
}

async function addGraph(files: UsedFiles, path: string): Promise<ExportGraph> {
  const file = (await files.add(path))!;
  await checkGraphFile(file);
  // Only a download would show which data files the graph names, so they are found by their usual names.
  const data: FileHandle[] = [];
  let next = (await files.add(`${path}_data`)) ?? (await files.add(`${path}.data`));
  while (next) {
    data.push(handleOf(files.list, next));
    next = await files.add(`${path}_data_${data.length}`);
  }
  const bytes = data.reduce((total, { size }) => total + size, file.size);
  return { label: file.label, graph: handleOf(files.list, file), data, bytes };
}

/** The other two graphs have the decoder's quantization if there is such a file, and are float32 otherwise. */
async function addVision(files: UsedFiles, suffix: string): Promise<ExportBlueprint['vision']> {
  const { folder } = files;
  const part = async (stem: string): Promise<ExportGraph> => {
    const path = await findGraph(folder, [stem + suffix, stem]);
    if (path) return addGraph(files, path);
    throw new InputError(
      `${folder.label}: there is no ${stem}${suffix}.onnx beside its decoder. Copy all three graphs.`,
    );
  };
  const own = await files.addJson('processor_config.json');
  const separate = await files.addJson('preprocessor_config.json');
  const processor = await located(folder.label, async () => processorSettings(own, separate));
  return { tower: await part('vision_encoder'), embedding: await part('embed_tokens'), processor };
}

export async function openExport(folder: Folder, precision: Precision): Promise<Checkpoint | undefined> {
  const variant = await pickVariant(folder, precision);
  if (!variant) return undefined;

  const files = new UsedFiles(folder);
  const config = await files.addJson('config.json');
  if (!config) {
    throw new InputError(
      `${folder.label}: there is no config.json for ${variant.path}. Name the folder that holds the config, the ` +
        'tokenizer and the onnx folder.',
    );
  }
  const hasTower = variant.path.includes(MERGED_DECODER);
  const sizes = await located(`${folder.label}/config.json`, async () => {
    modelClassOf(await loadLibrary(), config.model_type, hasTower);
    return parseConfig(Config, { ...config, ...(config.text_config as object | undefined) });
  });
  const contextLength = sizes.n_positions ?? sizes.max_position_embeddings ?? sizes.n_ctx ?? DEFAULT_CONTEXT;

  const decoder = await addGraph(files, variant.path);
  // Some tools call every export model.onnx, whatever its quantization.
  const found = variant.precision === 'f32' ? await quantizationIn((await files.add(variant.path))!) : undefined;
  const vision = hasTower ? await addVision(files, variant.suffix) : undefined;
  const { tokenizer, chatTemplate } = await openText(files);
  return {
    blueprint: {
      kind: 'export',
      ...decoder,
      vision,
      config,
      contextLength,
      vocabulary: sizes.vocab_size,
      precision: variant.precision,
      tokenizer: { ...tokenizer, ...handleOf(files.list, tokenizer.file) },
    },
    contextLength,
    takesImages: hasTower,
    onlyGenerates: hasTower,
    notice:
      vision && vision.processor.name !== 'LlavaProcessor'
        ? `${folder.label} runs on transformers.js's ${vision.processor.name}, which Ebbline has not checked against PyTorch. Compare a few answers.`
        : undefined,
    chatTemplate,
    quantization: `${found ?? variant.quantization} (${variant.path})`,
    files: files.list,
    read: readerOf(files.list),
  };
}
