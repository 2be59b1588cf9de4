/** The study file's JSON Schema, made from the schema that checks a study. The build writes it beside the page. */
import { toJsonSchema, type JsonSchema } from '@valibot/to-json-schema';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import * as study from '../../src/study/study';

/** What an editor shows for each field, so none may be left out. */
type Hints<Shape> = Record<keyof Shape, JsonSchema & { description: string }>;

const LANGUAGES = ['en', 'de', 'bg'];

const STUDY: Hints<study.Study & { $schema: string }> = {
  $schema: { type: 'string', description: 'Where an editor finds this schema. Ebbline ignores it.' },
  format: { description: 'The version of this format.' },
  title: { description: "Heads the report. By default, the stages' names." },
  precision: { description: 'How the weights of every stage are quantized.' },
  limit: { description: 'Items a task: a random sample, the same for every stage. By default, all rows.' },
  seed: { description: 'Picks the sample. With one seed, a larger limit contains every smaller one.' },
  peak: { description: "Which earlier stages count for a task's best score in F_t." },
  transfer: { description: 'Makes it a language-transfer study.' },
  setting: { description: 'How the page fills in "learned". It changes no number.' },
  shotOrder: { description: "The first rows for every item, or lm-evaluation-harness's draw for each." },
  chat: {
    description:
      "Whether prompts go in each stage's chat template. By default, only your own questions, a checkup and images do.",
  },
  enableThinking: { description: 'Lets a thinking model think first. By default it is off where the template allows.' },
  thoughtTokens: { description: 'The most tokens in a thought.', default: study.DEFAULT_THOUGHT_TOKENS },
  splitImages: { description: "Shows an image in all the detail that the model's processor allows, such as in tiles." },
  similarity: { description: 'Measures how similar the tasks with images are.' },
  roundingControl: { description: 'Repeats a sample at a higher precision, to see whether each verdict survives.' },
  look: { description: 'How often the same training has been judged. Each look gets stricter tests.' },
  stages: { description: 'The checkpoints, in the order of training.' },
  tasks: { description: 'What every stage is scored on.' },
};

const STAGE: Hints<study.Stage> = {
  name: { description: 'Unique among the stages.' },
  model: { description: 'A Hub id (owner/name or owner/name@revision), a folder, or the URL of a folder.' },
  endpoint: { description: 'An OpenAI-compatible server. "model" is then the name that the model has there.' },
  adapters: { description: 'Applied in order: to "model", or else to the stage that this one comes after.' },
  merge: { description: 'In place of "model": a merge of earlier stages.' },
  outputs: { description: 'In place of "model": a predictions file for each task, by its name.' },
  after: { description: 'The earlier stage that it was trained from. By default, the one listed before.' },
  learned: { description: 'The names of the tasks that it was trained on. A_t and F_t count only learned tasks.' },
};

const MERGE: Hints<study.Merge> = {
  method: { description: 'How the weights are mixed.' },
  of: { description: 'The names of earlier stages.' },
  weight: { description: 'The share of the second stage.', default: study.DEFAULT_MERGE_WEIGHT },
};

const TRANSFER: Hints<NonNullable<study.Study['transfer']>> = {
  source: { description: 'The language that the model knew.', examples: LANGUAGES },
  target: { description: 'The language that it was trained on.', examples: LANGUAGES },
};

const TASK: Hints<study.Task> = {
  name: { description: 'Unique among the tasks.' },
  benchmark: { description: 'How a row is asked and scored.', enum: [...BENCHMARK_NAMES] },
  language: { description: 'A language code.', examples: LANGUAGES },
  data: { description: "A file or a URL, in place of the benchmark's Hub source.", examples: [study.BUNDLED_PASSAGES] },
  shotData: { description: 'A file to take the shots from.' },
  trainData: { description: 'A training file. The report points out the rows that it holds too.' },
  images: { description: 'The folder of the images that an official annotation file names.' },
  questions: { description: 'The file of questions, where the annotations lack them.' },
  split: { description: "One of the benchmark's Hub sources, or the split to take from a file that holds several." },
  sampling: { description: 'Draws single rows, or runs of rows, whose images are a far smaller download.' },
  scorer: { description: "Another variant of the benchmark's scorer." },
  shots: { description: "Solved examples before each question. By default, the paper's count." },
  window: { description: "A perplexity task's context, in tokens.", default: study.DEFAULT_WINDOW },
  maxTokens: { description: "The most tokens in a generated answer. By default, the benchmark's." },
  limit: { description: "Items for this task, in place of the study's limit." },
};

const HINTS = new Map<unknown, Record<string, JsonSchema>>([
  [study.StudySchema, STUDY],
  [study.StageSchema, STAGE],
  [study.MergeSchema, MERGE],
  [study.TransferSchema, TRANSFER],
  [study.TaskSchema, TASK],
]);

const schema = toJsonSchema(study.StudySchema, {
  // These take other spellings, and an editor should offer the usual one.
  typeMode: 'output',
  ignoreActions: ['trim', 'to_lower_case', 'transform'],
  overrideSchema({ valibotSchema, jsonSchema }) {
    const hints = Object.entries(HINTS.get(valibotSchema) ?? {});
    if (hints.length === 0) return undefined;
    const fields = hints.map(([name, hint]) => [name, { ...hint, ...(jsonSchema.properties?.[name] as object) }]);
    return { ...jsonSchema, properties: Object.fromEntries(fields) };
  },
});

export default { title: study.STUDY_FORMAT, ...schema };
