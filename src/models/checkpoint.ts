/** A model that is ready to run: a blueprint for the engine, and the files that the blueprint refers to. */
import { stampOf, type FileStamp, type SourceFile } from '../data/files';
import { sha256 } from '../common/hash';
import type { ChatTemplate } from '../requests/chat';
import type { Precision } from '../requests/engine';
import { ggufRounding } from '../study/exported';
import { isTied, type Assembly } from './assembly';
import { handleOf, type FileHandle, type NamedFile } from './files';
import type { ProcessorSettings } from './onnx-export/library';
import type { Processor } from './processors/processor';
import type { TokenizerSetup } from './tokenizer/tokenizer';
import { withFiles, type Formulas } from './weights/formula';
import type { ReadFile } from './weights/weights';

export interface Blueprint {
  kind: 'weights';
  config: Record<string, unknown>;
  tensors: Formulas<number>;
  /** By position. Stages that share an open file give it the same id. */
  fileIds: string[];
  /** The tensors that some stage of the run adapts over the same base. A device can then load the base once for all. */
  adaptedInRun?: string[];
  headModule: string;
  tokenizer: TokenizerSetup & FileHandle;
  processor?: Processor;
}

export interface ExportGraph {
  /** The graph's file, as a message names it. */
  label: string;
  graph: FileHandle;
  /** Weights that are stored outside the graph. */
  data: FileHandle[];
  /** The size of the graph and its data together. */
  bytes: number;
}

/** Its own graph is the decoder. */
export interface ExportBlueprint extends ExportGraph {
  kind: 'export';
  vision?: { tower: ExportGraph; embedding: ExportGraph; processor: ProcessorSettings };
  config: Record<string, unknown>;
  contextLength: number;
  vocabulary: number;
  /** The precision that is nearest to the export's quantization. */
  precision: Precision;
  tokenizer: TokenizerSetup & FileHandle;
}

export const bytesOfExport = ({ bytes, vision }: ExportBlueprint): number =>
  bytes + (vision ? vision.tower.bytes + vision.embedding.bytes : 0);

export interface Checkpoint<Kind = Blueprint | ExportBlueprint> {
  /** All that an engine needs besides the files' bytes. It is plain data, so that it can be sent to a worker. */
  blueprint: Kind;
  contextLength: number;
  takesImages?: boolean;
  /** A checkpoint that has a tower and takes no images is one of which only the text part runs. */
  hasTower?: boolean;
  /** It would take images, if it had been saved with its processor. */
  lacksProcessor?: boolean;
  onlyGenerates?: boolean;
  /** A warning for the reader of its scores. */
  notice?: string;
  chatTemplate?: ChatTemplate;
  /** How an ONNX export or a GGUF file is stored. */
  quantization?: string;
  /** The files that decide its responses. */
  files: NamedFile[];
  read: ReadFile;
}

export function readerOf(files: readonly NamedFile[]): ReadFile {
  return (position, start, end) => (files[position]!.values ?? files[position]!.file).read(start, end);
}

const fileIds = new WeakMap<SourceFile, string>();

function idOf(file: SourceFile): string {
  if (!fileIds.has(file)) fileIds.set(file, crypto.randomUUID());
  return fileIds.get(file)!;
}

export function checkpointOf(assembly: Assembly): Checkpoint<Blueprint> {
  const { config, model, tensors, tokenizer, chatTemplate, processor, ggufType } = assembly;
  // A GGUF file's tokenizer is rebuilt in memory, so it is none of the stage's own files.
  const files = [...assembly.files, ...(ggufType ? [{ name: 'tokenizer.json', file: tokenizer.file }] : [])];
  const positions = new Map(files.map(({ file, values = file }: NamedFile, position) => [values, position]));
  return {
    blueprint: {
      kind: 'weights',
      config,
      tensors: withFiles(tensors, (file) => positions.get(file)!),
      fileIds: files.map(({ file }) => idOf(file)),
      headModule: isTied(assembly) ? model.head.embedding : model.head.module,
      tokenizer: { ...tokenizer, ...handleOf(files, tokenizer.file) },
      processor,
    },
    contextLength: model.contextLength,
    takesImages: processor !== undefined,
    lacksProcessor: model.vision && !processor,
    hasTower: model.hasTower,
    chatTemplate,
    quantization: ggufType && ggufRounding(ggufType),
    files,
    read: readerOf(files),
  };
}

/** The fingerprint hashes the files' names and content, so it is the same on the Hub, on disk and in a drop. */
export async function identify(of: { files: NamedFile[] }): Promise<{ fingerprint: string; files: FileStamp[] }> {
  const files: FileStamp[] = [];
  for (const { name, file } of of.files) files.push(await stampOf(file, name));
  return { fingerprint: await sha256(JSON.stringify(files.map(({ name, sha256 }) => [name, sha256]))), files };
}
