/** The sentences that say what a run has shown. They claim only what its numbers bear out. */
import { count, list } from '../../common/words';
import { outcomesOf, unlearnedIn } from '../../playground/challenges';
import { isRegularised, KNOWN_TASKS, type Settings, type TaskName } from '../../playground/settings';
import type { Clash, RunView } from '../../playground/view';
import { formatValue } from '../../report/wording';

/** A live score wobbles by this many points, so a smaller fall is not worth a sentence. */
const LEAST_FALL = 10;

const quoted = (task: TaskName): string => `“${task}”`;
const whole = (score: number): string => score.toFixed(0);

function invitation({ base, order }: Settings): string {
  const known = KNOWN_TASKS[base];
  const plan = `Press Train, and the model learns ${order.map(quoted).join(', then ')}.`;
  if (known.length > 0) return `${plan} What will be left of ${list(known.map(quoted))}, which the base knows?`;
  if (order.length === 1) return `${plan} Add a second task, so that it has something to forget.`;
  return `${plan} What will be left of ${quoted(order[0]!)} at the end?`;
}

/** A clause on the task that is furthest below the score at which its own stage ended. */
function largestFall({ settings, tasks, stages, points }: RunView): string | undefined {
  const falls = tasks.flatMap((task, index) => {
    const [then, now] = [stages[settings.order.indexOf(task) + 1]?.scores[index], points.at(-1)!.scores[index]!];
    return then !== undefined && then - now >= LEAST_FALL ? { task, then, now } : [];
  });
  const [fall] = falls.toSorted((a, b) => b.then - b.now - (a.then - a.now));
  return fall && `${quoted(fall.task)} fell from ${whole(fall.then)} to ${whole(fall.now)}`;
}

/** A model that learns nothing forgets nothing, so this is said before any F_t. */
function failureToLearn(run: RunView): string {
  const [{ settings, stages, tasks }, [task]] = [run, unlearnedIn(run)];
  if (!task) return '';
  const stage = settings.order.indexOf(task) + 1;
  const [base, own] = [0, stage].map((row) => whole(stages[row]!.scores[tasks.indexOf(task)]!));
  const mend = isRegularised(settings.method) && stage > 1 ? 'a lower strength, ' : '';
  return `Stage ${stage} left ${quoted(task)} at only ${own}, where the base scores ${base}. Try ${mend}more steps or another learning rate. `;
}

function ending(run: RunView): string {
  const [outcome] = outcomesOf([run]);
  const average = `A_t is ${formatValue(run.stages.at(-1)!.average)}`;
  if (!outcome) return `${average}. With one task there was nothing to forget, so add another.`;
  const [forgetting, floor, fall] = [formatValue(outcome.forgetting), formatValue(outcome.floor), largestFall(run)];
  if (!fall)
    return `No task ended ${LEAST_FALL} points below where its own stage left it. F_t is ${forgetting}, its noise floor is ${floor}, and ${average}.`;
  if (outcome.forgetting <= outcome.floor)
    return `F_t is ${forgetting}, which is within its noise floor of ${floor}, although ${fall}. ${average}.`;
  const advice = run.settings.method === 'sequential' ? ' Now try another method.' : '';
  return `The model forgot: ${fall}. F_t is ${forgetting}, above its noise floor of ${floor}, and ${average}.${advice}`;
}

/** `plain` is a finished sequential run that has the same settings otherwise. */
export function storyOf(settings: Settings, run: RunView | undefined, plain?: RunView): string {
  if (!run || run.step === 0) return invitation(settings);
  const { order, steps } = settings;
  if (run.stages.length > order.length) {
    const [rival] = outcomesOf(plain ? [plain] : []);
    const own = failureToLearn(run) + ending(run);
    if (!rival) return own;
    return `${own} Your sequential run had an F_t of ${formatValue(rival.forgetting)} and an A_t of ${formatValue(rival.average)}.`;
  }
  const stage = Math.min(Math.max(0, Math.ceil(run.points.at(-1)!.step / steps) - 1), run.stages.length - 1);
  const task = run.tasks.indexOf(order[stage]!);
  const [before, now] = [run.stages[stage]!, run.points.at(-1)!].map(({ scores }) => whole(scores[task]!));
  const fall = largestFall(run);
  const learning = `Stage ${stage + 1} ${before === now ? `has left ${quoted(order[stage]!)} at` : `has taken ${quoted(order[stage]!)} from ${before} to`} ${now}`;
  return fall ? `${learning}, but ${fall}.` : `${learning}.`;
}

function againstChance(share: number): string {
  if (share < 0.05) return 'Chance gives 10%, so the stage kept away from them.';
  if (share > 0.2) return 'Chance gives 10%, so the stage went for the same weights.';
  return 'That is not far from the 10% that chance gives.';
}

function againstSequential(own: Clash, plain: Clash): string {
  const ratio = Math.max(own.total / plain.total, plain.total / own.total);
  if (ratio < 1.5) return 'The overlap is about as large as in your sequential run.';
  const [times, isSmaller] = [Number(ratio.toPrecision(2)).toLocaleString('en'), own.total < plain.total];
  const comparison = `The overlap is ${times} times ${isSmaller ? 'smaller' : 'larger'} than in your sequential run`;
  return isSmaller && own.fall >= Math.max(LEAST_FALL, plain.fall - LEAST_FALL)
    ? `${comparison}, and yet the task was not spared. So the overlap, which looks at each weight alone, is not the whole story.`
    : `${comparison}, where the task ${changeOf(plain)}.`;
}

function changeOf({ fall }: Clash): string {
  const points = Math.round(Math.abs(fall));
  return points === 0 ? 'kept its score' : `${fall > 0 ? 'lost' : 'gained'} ${count(points, 'point')}`;
}

/** `plain` is the same clash in a sequential run that has the same settings otherwise. */
export function clashStory(clash: Clash, { method }: Settings, plain?: Clash): string[] {
  const { stage, onLeanedTenth, total, similarity } = clash;
  const old = quoted(clash.old);
  return [
    `Of all that stage ${stage} moved, ${whole(100 * onLeanedTenth)}% lies on the tenth of the weights that ${old} leans on most. ${againstChance(onLeanedTenth)}`,
    `The mean overlap is ${formatSmall(total)}, and ${old} ${changeOf(clash)} in this stage.`,
    plain && total > 0 && againstSequential(clash, plain),
    similarity !== undefined &&
      `The two tasks have a similarity of ${similarity.toFixed(2)}, so the weights that ${old} needs more than any other task were held with ${whole(100 * (1 - similarity))}% of the strength.`,
    method === 'replay' &&
      'Nothing in replay holds these weights still. They move in ways that also suit the stored scenes, so a large overlap need not mean a loss.',
  ].filter((sentence) => typeof sentence === 'string');
}

const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** As in 2.5 × 10⁻⁴. */
export function formatSmall(value: number): string {
  if (value === 0 || value >= 0.01) return String(Number(value.toPrecision(2)));
  const [digits, exponent] = value.toExponential(1).split('e-') as [string, string];
  const power = `10⁻${exponent.replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)]!)}`;
  return digits === '1.0' ? power : `${digits}\u00a0×\u00a0${power}`;
}
