/** Adapters as PEFT saves them. Each option that changes the arithmetic is either computed or refused by name. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { parseConfig, Size } from '../architectures/config';
import type { AdapterFormat, Replacement, Role } from './adapter-format';

const TokenIds = v.array(v.pipe(v.number(), v.safeInteger(), v.minValue(0)));

const Config = v.object({
  trainable_token_indices: v.nullish(v.union([TokenIds, v.record(v.string(), TokenIds)]), {}),
  r: v.optional(Size, 8),
  lora_alpha: v.optional(v.number(), 8),
  rank_pattern: v.nullish(v.record(v.string(), Size), {}),
  alpha_pattern: v.nullish(v.record(v.string(), v.number()), {}),
  use_rslora: v.nullish(v.boolean(), false),
  use_dora: v.nullish(v.boolean(), false),
  modules_to_save: v.nullish(v.array(v.string()), []),
  ensure_weight_tying: v.nullish(v.boolean(), false),
  init_lora_weights: v.optional(v.union([v.boolean(), v.string()]), true),
});

/** These options affect only training, or their whole effect shows in the saved tensors. */
const IGNORED = [
  ...['peft_type', 'peft_version', 'task_type', 'auto_mapping', 'base_model_name_or_path', 'revision'],
  ...['target_modules', 'exclude_modules', 'layers_to_transform', 'layers_pattern', 'bias', 'lora_bias'],
  ...['inference_mode', 'lora_dropout', 'fan_in_fan_out', 'runtime_config', 'megatron_core', 'qalora_group_size'],
  ...['eva_config', 'loftq_config', 'corda_config', 'astra_config', 'lora_ga_config'],
];

/** Unsloth adds notes of its own on how it trained, such as "unsloth_training_method". PEFT ignores them. */
const isIgnored = (option: string): boolean => IGNORED.includes(option) || option.startsWith('unsloth_');

const TRAINED_TOKENS = '.token_adapter.trainable_tokens_delta';

/** Other initialisations, such as PiSSA, subtract from the base's weights, so the adapter does not fit the plain base. */
const INITS_THAT_KEEP_THE_BASE = ['true', 'false', 'gaussian', 'eva', 'orthogonal', 'mica', 'nora'];

const ROLES: [RegExp, Role][] = [
  [/\.lora_(B\.weight|embedding_B)$/, 'left'],
  [/\.lora_(A\.weight|embedding_A)$/, 'right'],
  [/\.lora_magnitude_vector(\.weight)?$/, 'lengths'],
  [/\.lora_B\.bias$/, 'bias'],
];

const MERGE_IT = "Merge the adapter into its base with PEFT's merge_and_unload, and name the saved model.";

/** Even an empty object turns these variants on, with their defaults. */
const VARIANTS = ['arrow_config', 'kasa_config', 'monteclora_config', 'use_bdlora', 'velora_config'];

/** "ensure_weight_tying" knows the embedding and the head by these names alone, and so does nothing for GPT-2's wte. */
const TIED_MODULE = /(^|\.)(embed_tokens|lm_head)$/;

/** Python gives these a meaning in a regular expression, but JavaScript would match them as plain characters. */
const PYTHON_ONLY = /\\[AZz]|\{,/;

function isSet(option: string, value: unknown): boolean {
  const isCollection = typeof value === 'object' && value !== null && !VARIANTS.includes(option);
  return isCollection ? Object.keys(value).length > 0 : Boolean(value);
}

function checkOptions(json: Record<string, unknown>, init: string): void {
  const option = Object.keys(json).find(
    (key) => isSet(key, json[key]) && !Object.hasOwn(Config.entries, key) && !isIgnored(key),
  );
  if (option) throw new InputError(`the option "${option}" is not supported. ${MERGE_IT}`);
  if (!INITS_THAT_KEEP_THE_BASE.includes(init.toLowerCase())) {
    throw new InputError(
      `"init_lora_weights": "${init}" is not supported, since it changes the base's own weights. ${MERGE_IT}`,
    );
  }
}

/** The first pattern that matches the end of a module's name gives its value. */
function byPattern(option: string, patterns: Record<string, number>, fallback: number): (module: string) => number {
  const compiled = Object.entries(patterns).map(([pattern, value]) => {
    const unread = new InputError(
      `"${option}" has the pattern ${JSON.stringify(pattern)}, which cannot be read. ${MERGE_IT}`,
    );
    if (PYTHON_ONLY.test(pattern)) throw unread;
    try {
      return { expression: new RegExp(`^(.*\\.)?(${pattern})$`), value };
    } catch {
      throw unread;
    }
  });
  return (module) => compiled.find(({ expression }) => expression.test(module))?.value ?? fallback;
}

/** Despite its name, the "delta" holds the tokens' new rows. */
function trainedTokens(module: string, indices: number[] | Record<string, number[]>): Replacement {
  const rows = Array.isArray(indices) ? indices : Object.entries(indices).find(([end]) => module.endsWith(end))?.[1];
  if (rows) return { tensor: `${module}.weight`, isCopy: false, rows };
  throw new InputError(
    `it holds trained tokens of ${module}, which "trainable_token_indices" does not list. Save the adapter again.`,
  );
}

export function peftFormat(json: Record<string, unknown>): AdapterFormat {
  if (json.peft_type !== 'LORA') {
    throw new InputError(
      `"peft_type": ${JSON.stringify(json.peft_type)} is not supported, only "LORA" (with rsLoRA and DoRA). ${MERGE_IT}`,
    );
  }
  const config = parseConfig(Config, json);
  checkOptions(json, String(config.init_lora_weights));
  const rankOf = byPattern('rank_pattern', config.rank_pattern, config.r);
  const alphaOf = byPattern('alpha_pattern', config.alpha_pattern, config.lora_alpha);
  const keepsTied = config.ensure_weight_tying && config.modules_to_save.some((saved) => TIED_MODULE.test(saved));

  return {
    weightsFile: 'adapter_model.safetensors',
    isDora: config.use_dora,
    // With "ensure_weight_tying" the file holds the head's update too.
    updatesTiedHead: false,
    meaningOf(key) {
      const name = key.replace(/^(_orig_mod\.)?base_model\.model\./, '');
      const [suffix, role] = ROLES.find(([suffix]) => suffix.test(name)) ?? [];
      if (suffix && role) return { module: name.replace(suffix, ''), role };

      if (name.endsWith(TRAINED_TOKENS)) {
        return trainedTokens(name.slice(0, -TRAINED_TOKENS.length), config.trainable_token_indices);
      }

      const wrapper = /\.((?:token_adapter\.)?base_layer|original_module|modules_to_save(?:\.default)?)(?=\.\w+$)/;
      const tensor = name.replace(wrapper, '');
      const isSaved = config.modules_to_save.some((saved) => tensor.replace(/\.\w+$/, '').endsWith(saved));
      return { tensor, isCopy: isSaved && !name.includes('.original_module.') && !keepsTied };
    },
    settingsOf(module) {
      const rank = rankOf(module);
      return { rank, scale: alphaOf(module) / (config.use_rslora ? Math.sqrt(rank) : rank) };
    },
    // As in PEFT, the module decides. "fan_in_fan_out" is one flag for all, and is wrong for a mix of modules.
    layoutOf: (kind) =>
      kind === 'linear' ? { isTransposed: false, axis: 'rows' } : { isTransposed: true, axis: 'columns' },
  };
}
