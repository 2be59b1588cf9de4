/** What the name of a column, a metric or a stage says. This is all the vocabulary that the readers share. */
import { isInitial } from '../study/naming';

/** Matches any of the patterns where it stands as a word of its own. */
const word = (patterns: string): RegExp => new RegExp(`(?<![a-z])(${patterns})(?![a-z])`, 'i');
const whole = (patterns: string): RegExp => new RegExp(`^(${patterns}):?$`, 'i');

/** Gives one key for all spellings of a name. `HumanEval+`, `C#` and `1.5` keep their signs. Capitals equate ß and SS. */
export const keyOf = (name: string): string =>
  name
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^\p{L}\d+#.]|(?<!\d)\.|\.(?!\d)/gu, '') || name;

const STEP_WORDS = 'steps?|checkpoints?|ckpt|iter(?:ation)?s?|epochs?';
const STAGE_WORDS = `${STEP_WORDS}|stages?|rounds?|phases?|models?|methods?|runs?|revision|name|after|train(ed|ing)?`;

const ROLES = {
  stage: whole(`((train(er|ing)?|global|model|run)?[/_ ])*(${STAGE_WORDS})([_ ](name|id|task|on))?`),
  task: whole('((eval|test)[_ ])?(tasks?|benchmarks?|data[_ ]?sets?|evals?|groups)([_ ]name)?'),
  metric: whole('metrics?|measure|tag'),
  filter: whole('filter'),
  learned: whole('learned'),
  value: whole('scores?|values?|results?'),
  /** Two rows that differ in one of these were not asked alike. */
  setup: whole('(n[-_ ]?|num_few)?shots?|(enable_)?thinking|(chat_)?template|max_(new_|gen_)?tok(en)?s'),
};

export type Role = keyof typeof ROLES;

export const roleOf = (heading: string): Role | undefined =>
  (Object.keys(ROLES) as Role[]).find((role) => ROLES[role].test(heading));

/** This also matches a corner cell such as "After training on" or "Model / task". */
export const mentionsStages = (heading: string): boolean => word(STAGE_WORDS).test(heading);
/** "Model" and "method" do not mark progress, since they may also name a whole sequence. */
export const marksProgress = (heading: string): boolean =>
  word(`${STEP_WORDS}|stages?|rounds?|phases?|^after.`).test(heading);
export const countsSteps = (heading: string): boolean => word(`${STEP_WORDS}|tokens`).test(heading);

const SUMMARY = word(
  'aa|bwt|fwt|maa|mft|mfn|forgetting|^(Δ|delta|diff(erence)?|change|gain|improvement)|^[af][_ ]?[tₜ]$|^all$',
);
const NO_SUMMARY = word('^eval|err(or)?|iou|precision|text|\\w+_mean$');
const AVERAGE = word('avg|average|mean|overall|total');
/** With any other word, an average is of one task's parts, as in "BBH (average)", and is that task's score. */
const FILLER = word(
  'all|of|over|final|last|macro|micro|weighted|scores?|acc(uracy)?|perf(ormance)?|results?|tasks?|benchmarks?',
);
const OF_ALL = new RegExp(`${AVERAGE.source}|${FILLER.source}`, 'gi');
const SETTING_NAME = whole(
  'n|id|index|items|samples|(n|num|#)[_ ]?(samples|items|params|parameters)|version|mode|rank|alpha|temperature|year|date|' +
    'notes?|remarks?|comments?|ebbline|(model[_ ])?(size|params|parameters)( ?\\(.*\\))?|(train|optim|system|perf)/.*|' +
    '(training|train)[_ ]loss|.*__(min|max)',
);
const SETTING_ENDING = word(
  `(${STEP_WORDS}|seeds?|lr|learning.rate|batch.size|tokens(.seen)?|(run|wall.?)?time(stamp)?|seconds|hours|` +
    'per.sec(ond)?|grad.norm|flop?s|latency|throughput|memory|cost)( ?\\(.*\\))?:?$',
);
const SPREAD = word('std|sd|stdd?ev|ci|ci.?(low|high)|variance');
const ERROR = /(^|[\s_./(-]+)(std.?err(or)?|standard.error|sem?)\)?$/i;

export const isSummary = (name: string): boolean =>
  (SUMMARY.test(name) && !NO_SUMMARY.test(name)) || (AVERAGE.test(name) && !/\p{L}/u.test(name.replace(OF_ALL, '')));
export const isSetting = (name: string): boolean =>
  [SETTING_NAME, SETTING_ENDING, SPREAD].some((own) => own.test(name));

/** Given a standard error's heading, it gives the name of the score that this belongs to. That is empty for "stderr". */
export const errorOwner = (name: string): string | undefined =>
  ERROR.test(name) ? name.replace(ERROR, '') : undefined;

const LOSSES = 'loss|nll|cross.entropy|bp[bc]|bits.per.(byte|char(acter)?)|mae|r?mse|fid|brier(.score)?';
const LOWER = word(
  `perplexity|ppl|${LOSSES}|[wct]er|err(ors?)?(.rate)?\\W*$|m?ce$|ece|toxicity|hallucination.rate|chair.?[is]?|attack.success(.rate)?`,
);
const EITHER_WAY = word(
  '^values?$|err(ors?)?|asr|refusals?|bias|kl|divergence|entropy|distance|length|hallucinations?|toxic|harmful(ness)?',
);
const HIGHER = word('acc(uracy)?|f1|em|exact.match');
const NEVER_SCALED = word(`perplexity|ppl|${LOSSES}|kl|divergence|entropy|distance|length|reward`);
const OWN_SCALE = word('(sacre)?bleu|chrf|ter|cider|mme|mt.?bench|elo');

export const isPerplexityName = (name: string): boolean => word('perplexity|ppl').test(name);

/** An arrow settles it. A benchmark's score is better when high, unless its name is of a measure that goes both ways. */
export function directionOf(name: string): 'lower' | 'higher' | undefined {
  if (/[↑↓]/.test(name)) return name.includes('↓') ? 'lower' : 'higher';
  if (HIGHER.test(name) && !/err/i.test(name)) return 'higher';
  return LOWER.test(name) ? 'lower' : EITHER_WAY.test(name) ? undefined : 'higher';
}

/** Such a measure is no share of anything, so it is never multiplied by 100. */
export const isAbsolute = (name: string): boolean => NEVER_SCALED.test(name);
/** Such a measure is often above 1 even in a table of fractions, so it says nothing about the table's scale. */
export const hasOwnScale = (name: string): boolean => OWN_SCALE.test(name);

const BENCHMARK = word(
  '[mc]?mmlu|gsm8k|mgsm|hellaswag|arc|winogrande|piqa|sciq|boolq|truthfulqa|triviaqa|lambada|humaneval|mbpp|bbh|gpqa|' +
    'ifeval|ceval|xnli|belebele|squad|gqa|(text|doc|ocr)?vqa(v2)?|vizwiz|scienceqa|mmmu|mmbench|mme|pope|imagenet|coco',
);
const TUNED = word('sft|dpo|ppo|grpo|rlhf|q?lora|(fine.?)?tuned|ft|instruct|chat|it|merged|after|final');
const STEP = new RegExp(`(?<![a-z])(?:${STEP_WORDS})[-_ =]?(\\d+(?:\\.\\d+)?)([km](?![a-z]))?`, 'gi');
const MULTIPLES: Record<string, number> = { k: 1e3, m: 1e6 };
const NUMBERED = /^(?:after[-_ ]?)?(?:task|t|stage|s|phase|round|session|exp(?:erience)?)?[-_ ]?(\d+)$/i;

export const isBenchmarkName = (name: string): boolean => BENCHMARK.test(name);
/** "it" and "chat" end the names of tasks too, as in `xnli_it`. */
export const saysTrained = (name: string): boolean => saysTuned(name.replace(word('it|chat'), ''));
export const saysTuned = (name: string): boolean => TUNED.test(name);
/** A name such as "bert-base-sft" does not say base. */
export const saysBase = (name: string): boolean => isInitial(name) && !saysTuned(name);
/** Whether the names suggest that `a` was trained from `b`, since a model card lists its own model first. */
export const seemsLater = (a: string, b: string): boolean =>
  ((saysTuned(a) || word('ours?').test(a)) && !saysTuned(b) && !saysFinal(b) && !stepIn(b)) ||
  (word('dpo|ppo|grpo|rlhf').test(a) && word('sft').test(b) && !word('dpo|ppo|grpo|rlhf').test(b));
export const saysFinal = (name: string): boolean => word('final|last').test(name);

/** Finds the last step in a name. `training` is the rest of the name, which the steps of one training run share. */
export function stepIn(name: string): { text: string; number: number; training: string } | undefined {
  const last = [...name.matchAll(STEP)].at(-1);
  const training = name.replace(STEP, '').replace(/[-_]?tokens\d+[bmt]/i, '');
  return last && { text: last[0], number: Number(last[1]) * (MULTIPLES[last[2]?.toLowerCase() ?? ''] ?? 1), training };
}

/** Reads the number of a name such as "T2", "After task 2" or "2". */
export function stageNumberIn(name: string): number | undefined {
  const digits = NUMBERED.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
