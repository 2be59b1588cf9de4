/** Opens a ready-made ONNX export from its config and the outline of its graph, before any weights are downloaded. */
import * as v from 'valibot';
import type { Folder } from '../../data/files';
import { InputError, located } from '../../common/errors';
import type { Precision } from '../../requests/engine';
import { parseConfig, Size } from '../architectures/config';
import { openChatTemplate, openTokenizer, type Blueprint, type Checkpoint } from '../checkpoint';
import { CheckpointFiles, hasModelWeights } from '../files';
import { checkGraphFile, roundingIn } from './graph-file';
import { loadLibrary, modelClassOf } from '../../engine/exports/library';
import { findGraph, JOINED_DECODER, pickVariant, type Variant } from './variants';
import { processorSettings, type ProcessorSettings } from '../../engine/exports/vision-processor';

export interface ExportFile {
  /** Without its folder, as a graph names its data. */
  name: string;
  /** Its position among the checkpoint's files. */
  file: number;
  size: number;
}

export interface ExportGraph {
  /** The graph's file, as a message names it. */
  label: string;
  graph: ExportFile;
  /** Weights that are stored outside the graph. */
  data: ExportFile[];
}

export interface ExportVision {
  tower: ExportGraph;
  embedding: ExportGraph;
  processor: ProcessorSettings;
}

/** Plain data, so that it can go to a worker. Its own graph is the decoder. */
export interface ExportBlueprint extends ExportGraph {
  kind: 'export';
  vision?: ExportVision;
  config: Record<string, unknown>;
  contextLength: number;
  vocabulary: number;
  /** The one of ours that is nearest to the export's rounding. */
  precision: Precision;
  tokenizer: Blueprint['tokenizer'];
}

const Config = v.object({
  vocab_size: Size,
  n_positions: v.nullish(Size),
  max_position_embeddings: v.nullish(Size),
  n_ctx: v.nullish(Size),
});
/** The harness's, for a config that names none. */
const DEFAULT_CONTEXT = 2048;

async function addFile(files: CheckpointFiles, path: string): Promise<ExportFile | undefined> {
  const added = await files.add(path);
  return added && { name: path.split('/').at(-1)!, file: added.position, size: added.file.size };
}

/** A graph names its data files among its weights, which only a download would show. So they are found by convention. */
async function addData(files: CheckpointFiles, graph: string): Promise<ExportFile[]> {
  const data: ExportFile[] = [];
  let next = (await addFile(files, `${graph}_data`)) ?? (await addFile(files, `${graph}.data`));
  while (next) {
    data.push(next);
    next = await addFile(files, `${graph}_data_${data.length}`);
  }
  return data;
}

async function addGraph(files: CheckpointFiles, path: string): Promise<ExportGraph> {
  const graph = (await addFile(files, path))!;
  const { file } = files.list[graph.file]!;
  await checkGraphFile(file);
  return { label: file.label, graph, data: await addData(files, path) };
}

/** The other two graphs have the decoder's rounding where there is such a file, and else none. */
async function addVision(files: CheckpointFiles, folder: Folder, { ending }: Variant): Promise<ExportVision> {
  const part = async (stem: string): Promise<ExportGraph> => {
    const path = (await findGraph(folder, ending, [stem])) ?? (await findGraph(folder, '', [stem]));
    if (path) return addGraph(files, path);
    throw new InputError(
      `${folder.label}: there is no ${stem}${ending}.onnx beside its decoder. Copy all three graphs.`,
    );
  };
  const [own, separate] = [
    await files.addJson('processor_config.json'),
    await files.addJson('preprocessor_config.json'),
  ];
  const processor = await located(folder.label, async () => processorSettings(own, separate));
  return { tower: await part('vision_encoder'), embedding: await part('embed_tokens'), processor };
}

/** Undefined where the folder has safetensors weights, or no ONNX export. */
export async function openExport(
  folder: Folder,
  precision: Precision,
): Promise<Checkpoint<ExportBlueprint> | undefined> {
  const variant = (await hasModelWeights(folder)) ? undefined : await pickVariant(folder, precision);
  if (!variant) return undefined;

  const files = new CheckpointFiles(folder);
  const config = await files.addJson('config.json');
  if (!config) {
    throw new InputError(
      `${folder.label}: there is no config.json for ${variant.name}. Name the folder that holds the config, the ` +
        'tokenizer and the onnx folder.',
    );
  }
  const hasTower = variant.name.includes(JOINED_DECODER);
  const sizes = await located(`${folder.label}/config.json`, async () => {
    modelClassOf(await loadLibrary(), config.model_type, hasTower);
    return parseConfig(Config, { ...config, ...(config.text_config as object | undefined) });
  });
  const contextLength = sizes.n_positions ?? sizes.max_position_embeddings ?? sizes.n_ctx ?? DEFAULT_CONTEXT;

  const decoder = await addGraph(files, variant.name);
  const graphFile = files.list[decoder.graph.file]!.file;
  // Some tools call every export model.onnx.
  const rounding = (variant.precision === 'f32' && (await roundingIn(graphFile))) || variant.rounding;
  const vision = hasTower ? await addVision(files, folder, variant) : undefined;
  return {
    blueprint: {
      kind: 'export',
      ...decoder,
      vision,
      config,
      contextLength,
      vocabulary: sizes.vocab_size,
      precision: variant.precision,
      tokenizer: await openTokenizer(files, folder.label),
    },
    contextLength,
    takesImages: hasTower,
    onlyGenerates: hasTower,
    notice:
      vision && vision.processor.name !== 'LlavaProcessor'
        ? `${folder.label} runs on transformers.js's ${vision.processor.name}, which Ebbline has not checked against PyTorch. Compare a few answers.`
        : undefined,
    chatTemplate: await openChatTemplate(files),
    rounding: `${rounding} (${variant.name})`,
    files: files.list,
    read: (position, start, end) => files.list[position]!.file.read(start, end),
  };
}
