/**
 * The architectures that Ebbline computes, each exported under its config's `model_type`. To add one, write a file that
 * checks its config.json and describes the model with the operations of `Net`, and add a line here.
 */
export { gemma2 } from './text/gemma2';
export { gemma3 as gemma3_text } from './text/gemma3';
export { gemma4 as gemma4_text, gemma4Text as gemma4 } from './text/gemma4';
export { gemma4Unified as gemma4_unified_text, gemma4UnifiedText as gemma4_unified } from './text/gemma4';
export { gptNeox as gpt_neox } from './text/gpt-neox';
export { gpt2 } from './text/gpt2';
export { granite, granite4 as granitemoehybrid } from './text/granite';
export { idefics3, idefics3 as smolvlm } from './vision/idefics3';
export { lfm2, lfm2VlText as lfm2_vl } from './text/lfm2';
export { llama } from './text/llama';
export { ministral3 } from './text/ministral3';
export { mistral, mistral as ministral } from './text/mistral';
export { gemma3Text as gemma3, mistral3Text as mistral3 } from './multimodal';
export { llava } from './vision/llava';
export { llavaText as llava_next, llavaText as llava_onevision } from './multimodal';
export { qwen2Vl as qwen2_vl, qwen25Vl as qwen2_5_vl } from './vision/qwen2-vl';
export { qwen35Vl as qwen3_5, qwen3Vl as qwen3_vl } from './vision/qwen3-vl';
export { olmo2, olmo3 } from './text/olmo';
export { phi3 } from './text/phi3';
export { qwen2 } from './text/qwen2';
export { qwen3 } from './text/qwen3';
export { qwen35 as qwen3_5_text } from './text/qwen3-5';
export { smollm3 } from './text/smollm3';
