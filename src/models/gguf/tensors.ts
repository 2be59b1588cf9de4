/** Finds each of a model's tensors under its name in a GGUF file. */
import type { SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';
import type { Model } from '../architectures/net';
import { shapesOf } from '../architectures/shapes';
import { isSameShape, shapeText, vocabularyTensors, type FileTensor } from '../assembly';
import type { Formulas } from '../weights/formula';
import { SERVE, type Described } from './families';

const MODULES: Record<string, string> = {
  embed_tokens: 'token_embd',
  norm: 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  q_proj: 'attn_q',
  k_proj: 'attn_k',
  v_proj: 'attn_v',
  o_proj: 'attn_output',
  q_norm: 'attn_q_norm',
  k_norm: 'attn_k_norm',
  post_attention_layernorm: 'ffn_norm',
  gate_proj: 'ffn_gate',
  up_proj: 'ffn_up',
  down_proj: 'ffn_down',
};

/** None may be missing, of the wrong shape, or left over. */
export function tensorsFor(
  model: Model,
  { family, headWidth }: Described,
  stored: ReadonlyMap<string, FileTensor>,
): Formulas<SourceFile> {
  const [embedding, head] = vocabularyTensors(model);
  const [tensors, unused]: [Formulas<SourceFile>, Set<string>] = [new Map(), new Set(stored.keys())];
  for (const [name, shape] of shapesOf(model)) {
    if (name === head && model.head.isTied) {
      tensors.set(head, tensors.get(embedding)!);
      continue;
    }
    const [module, part] = name.split('.').slice(-2) as [string, string];
    const layer = /\.(\d+)\./.exec(name)?.[1];
    const own = `${layer ? `blk.${layer}.` : ''}${family.modules?.[module] ?? MODULES[module]}.${part}`;
    const tensor = stored.get(own);
    if (!tensor) throw new InputError(`the tensor ${own} is missing. ${SERVE}`);
    if (!isSameShape(tensor.shape, shape))
      throw new InputError(
        `the tensor ${own} has the shape ${shapeText(tensor.shape)}, not ${shapeText(shape)}. ${SERVE}`,
      );
    unused.delete(own);
    tensors.set(name, {
      kind: 'converted',
      shape,
      of: [tensor],
      pairedWidth: family.pairsChannels && /^[qk]_proj$/.test(module) ? headWidth : undefined,
      added: module.endsWith('norm') ? family.addedToNorms : undefined,
    });
  }
  const [stray] = unused;
  if (stray) throw new InputError(`the tensor ${stray} is no part of this architecture. ${SERVE}`);
  return tensors;
}
