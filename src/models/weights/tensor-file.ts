/** A file of named tensors, in safetensors' format or in PyTorch's. */
import type { SourceFile } from '../../data/files';
import { readHeader, type TensorFile } from './safetensors';

export async function openTensorFile(file: SourceFile): Promise<TensorFile> {
  if (file.label.endsWith('.bin')) return (await import('./pytorch/pytorch')).openPyTorch(file);
  return { entries: await readHeader(file), values: file };
}
