/** Checkups with known replies, made without a model. */
import { range } from '../../../src/common/numbers';
import { reportOf } from '../../../src/report/report-of';
import { bareResult } from '../../../src/result/bare-result';
import { seeded } from './results';

export const [RIGHT, WRONG] = ['The answer is yes indeed.', 'That is hard to say.'];

/** The first `right` of 40 replies are right, and the others are `wrong`. */
export const replies = (right: number, wrong: string | object = WRONG) =>
  range(40).map((item) => (item < right ? RIGHT : wrong));

const responseOf = (reply) =>
  typeof reply === 'number'
    ? { kind: 'likelihood', texts: [{ logProbs: [-reply, -reply], offsets: [0, 1] }] }
    : { kind: 'generation', ...(typeof reply === 'string' ? { text: reply } : reply) };

/**
 * Each task has its replies by stage and item, where a number is a loss. "eval" and "eval loss" were taught, and
 * the others are abilities.
 */
export function checkupResult(byTask: Record<string, unknown[][]>, change = {}) {
  const [names, columns] = [Object.keys(byTask), Object.values(byTask)];
  const isTaught = (name: string) => name.startsWith('eval');
  const stages = columns[0].map((_, stage) => ({
    name: stage === 0 ? 'base' : `checkpoint-${stage}`,
    model: stage === 0 ? 'base' : `./run/checkpoint-${stage}`,
    learned: names.filter((name) => isTaught(name) === stage > 0),
  }));
  const bare = bareResult({
    stages: stages.map((stage) => ({ ...stage, files: [], outputs: {} })),
    tasks: names.map((name) => ({ name, totals: [] })),
    reading: [],
    notices: [],
  });
  const benchmarkOf = (name: string) =>
    ({ eval: 'question_answer', 'eval loss': 'assistant_loss' })[name] ?? 'everyday';
  const tasks = names.map((name) => ({
    name,
    benchmark: benchmarkOf(name),
    data: isTaught(name) ? 'eval.jsonl' : name,
  }));
  const itemOf = (name: string, item: number) => ({
    id: String(item),
    preamble: 0,
    question: `Question ${item} on ${name}?`,
    requests: [{ kind: 'generation', context: `${name} ${item}`, stops: [], maxTokens: 9 }],
    target:
      name === 'eval loss'
        ? { kind: 'reply', answers: [RIGHT] }
        : { kind: 'check', check: 'exactly', answers: [RIGHT] },
  });
  return {
    ...bare,
    study: { ...bare.study, stages, tasks, ...change },
    totals: undefined,
    tasks: names.map((name) => ({ preambles: [''], items: byTask[name][0].map((_, item) => itemOf(name, item)) })),
    responses: stages.map((_, stage) => columns.map((column) => column[stage].map((reply) => [responseOf(reply)]))),
  };
}

export const checkupOf = (byTask: Record<string, unknown[][]>, change = {}) =>
  reportOf(checkupResult(byTask, change)).checkup;

const ABILITIES = range(15).map((ability) => 0.4 + 0.04 * ability);
/** The share of items that each checkpoint draws anew. About an eighth then flip. */
const CHURN = 0.3;

/** A training that learns its task. `drop` is taken from the share of right answers on every ability. */
function simulated(random: () => number, checkpoints: number, drop: number) {
  const columns = ABILITIES.map((share, ability) => {
    const difficulty = range(40).map(random);
    const at = (stage: number) =>
      difficulty.map((own) =>
        (stage > 0 && random() < CHURN ? random() : own) < share - (stage > 0 ? drop : 0) ? RIGHT : WRONG,
      );
    return [`ability ${ability}`, range(checkpoints + 1).map(at)];
  });
  return { eval: range(checkpoints + 1).map((stage) => replies(stage === 0 ? 0 : 40)), ...Object.fromEntries(columns) };
}

const accuses = ({ summary }) => !summary[1].startsWith('None of');

/** In per cent of `trainings`: how often some look says that something broke, and how often the last calls a checkpoint safe. */
export function checkupRates({ trainings, checkpoints, drop = 0, isWatched = false }) {
  const random = seeded(checkpoints);
  const outcomes = range(trainings).map(() => {
    const whole = simulated(random, checkpoints, drop);
    const upTo = (look: number) =>
      Object.fromEntries(Object.entries(whole).map(([name, column]) => [name, column.slice(0, look + 1)]));
    const looks = isWatched
      ? range(checkpoints).map((look) => checkupOf(upTo(look + 1), { look: look + 1 }))
      : [checkupOf(whole)];
    return { accused: looks.some(accuses), safe: looks.at(-1).recommendation.isSafe };
  });
  const rate = (key: string) => (100 * outcomes.filter((one) => one[key]).length) / trainings;
  return { accused: rate('accused'), safe: rate('safe') };
}
