/** The script of the `pictures` lesson. Every result that its sentences state is read from the recording. */
import { joinPath, lessonReference } from '../data/references';
import { forgettingAt, isBelowZeroShot } from '../metrics/continual';
import { exampleOf } from '../report/examples';
import { matrixOf, type Report } from '../report/report';
import { fixed, formatValue, measureOf } from '../report/wording';
import { mean, range, sum } from '../common/numbers';
import type { Base } from '../playground/settings';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { pathTo } from '../study/sequences';
import { capitalised, list } from '../common/words';
import { cutOf, CUTS, JOINT_METHODS, lastOf, METHODS, taskAt } from './cuts';
import { averageGap, judged } from './gaps';
import { SEEDED_RUNS, weightingFinding } from './seeds';
import { forgottenItems, HEADINGS, lastStep, recapStep, reportStep, runStep } from './shared-steps';
import { wordsOf } from './vocabulary';
import type { Exhibit, Script, Step } from './walk';

const METHOD_NAMES = ['sequential tuning', 'replay', 'plain regularisation', 'regularisation by similarity'];
/** The items that a student's own question starts from. The scenes of "reading" have signs. */
const STARTING_ITEMS = { questions: [3, 6], reading: [1, 2, 6] };

const taskName = ({ study }: Report, task: number): string => `“${study.tasks[task]!.name}”`;

function predict(report: Report): Step {
  const { stages } = report.study;
  const [task, last] = [taskAt(report, 'questions'), stages.length - 1];
  const taught = stages.findIndex(({ learned }) => learned.includes('questions'));
  const scoreAt = (stage: number): number => report.scores[stage]![task]!;
  const [before, peak, end] = [scoreAt(0), scoreAt(taught), scoreAt(last)];
  return {
    ...HEADINGS.predict,
    paragraphs: [
      'A tiny model has seen drawn scenes with keywords, and never a question. This base is then tuned on five tasks, one ' +
        'after another, and sees no old example again.',
      `On “questions”, such as “What colour is the star?”, it scores ${formatValue(before)} before any tuning and ` +
        `${formatValue(peak)} just after it is tuned on them.`,
    ],
    cut: 'sequential',
    exhibits: [
      {
        kind: 'prediction',
        question: 'Then it learns to read signs, and to say what lies where. How does it end on “questions”?',
        options: ['Within 5 points of its best', 'Lower, but no worse than untuned', 'Worse than untuned'],
        right: end < before ? 2 : peak - end > 5 ? 1 : 0,
        explanation: `It ends at ${formatValue(end)}.`,
      },
      { kind: 'figures', names: [`task-${task + 1}`] },
    ],
  };
}

/** The terms of the last F_t, the largest fall first. */
function falls(report: Report): ReturnType<typeof forgettingAt>['terms'] {
  const { terms } = forgettingAt(matrixOf(report), report.study.stages.length - 1, report.study.peak);
  return terms.toSorted((a, b) => b.value! - a.value!);
}

function mostForgotten(report: Report): string {
  const [most, least] = [0, -1].map((rank) => {
    const { task, peakStage } = falls(report).at(rank)!;
    const [peak, end] = [peakStage!, -1].map((stage) => formatValue(report.scores.at(stage)![task]));
    return `${taskName(report, task)}, from ${peak} to ${end}`;
  });
  return `The task that was forgotten most is ${most}. The one that fell least is ${least}.`;
}

/** How much of the last F_t comes from the tasks that CIDEr scores. */
function captionShare(report: Report): string {
  const captions = falls(report).filter(({ task }) => measureOf(report, task) === 'CIDEr');
  const others = falls(report).filter((term) => !captions.some(({ task }) => task === term.task));
  const [own, rest] = [captions, others].map((terms) => terms.map(({ value }) => value!));
  const share = Math.round((100 * sum(own!)) / sum([...own!, ...rest!]));
  return (
    `The ${captions.length} caption tasks make up ${share}% of this Fₜ. CIDEr can pass 100, so they have further to fall than an ` +
    `accuracy has. The other ${others.length} fell by ${formatValue(mean(rest!))} points on average.`
  );
}

function matrix(report: Report): Step {
  const last = report.study.stages.length - 1;
  const sunk = range(report.study.tasks.length)
    .filter((task) => isBelowZeroShot(matrixOf(report), last, task))
    .map((task) => {
      const [end, start] = [last, 0].map((stage) => formatValue(report.scores[stage]![task]));
      return `${taskName(report, task)} (${end} against ${start})`;
    });
  return {
    ...HEADINGS.matrix,
    paragraphs: [
      'A row is the model after one stage, and a column is a task. A dot marks where a task was learned. Read down from ' +
        'a dot to see that task forgotten, and click a score for its items. Captions are scored by CIDEr, which can pass 100.',
    ],
    findings: [mostForgotten(report)],
    mistake:
      'The first row, zero-shot, is no floor. Sequential tuning can leave an old task worse than if it had never been taught' +
      (sunk.length > 0 ? `, and here it does so for ${list(sunk)}.` : ', though here none ends that low.'),
    cut: 'sequential',
    exhibits: [{ kind: 'matrix' }],
  };
}

function metrics(report: Report): Step {
  const last = report.study.stages.length - 1;
  const { terms, value } = forgettingAt(matrixOf(report), last, report.study.peak);
  const mistaken = mean(terms.map(({ task }) => report.scores[last - 1]![task]! - report.scores[last]![task]!));
  return {
    slug: 'metrics',
    label: 'Aₜ and Fₜ',
    title: 'Build Aₜ and Fₜ cell by cell',
    paragraphs: [
      'Aₜ is how well the model does now, on all that it was taught. Fₜ is how far the older tasks stand below their peaks.',
    ],
    findings: [
      captionShare(report),
      'Even a model that forgot nothing would have an Fₜ above zero, because scores wobble with the choice of items, and ' +
        'the peak is the luckiest of them. The noise floor is how high that alone could lift Fₜ. Here it is ' +
        `${formatValue(report.evidence!.floors[last])}, and Fₜ is ${formatValue(value)}.`,
    ],
    mistake:
      'The peak is over all earlier stages, and not just the one before. Measured from the stage before, the last Fₜ ' +
      `would be ${formatValue(mistaken).replace('-', '−')} and not ${formatValue(value)}.`,
    cut: 'sequential',
    exhibits: [{ kind: 'working' }],
  };
}

function answersOfLastTask(result: Result): string[] {
  const { items } = result.tasks[taskAt(result, result.study.stages.at(-1)!.learned[0]!)]!;
  return items.flatMap(({ target }) => ('answers' in target ? target.answers : []));
}

/** The items to which the last stage gives an answer that only its own task has. */
function borrowing(result: Result, task: number): number[] {
  const own = result.tasks[task]!.items.flatMap(({ target }) => ('answers' in target ? target.answers : []));
  const foreign = answersOfLastTask(result).filter((answer) => !own.includes(answer));
  const replies = itemScores(result).at(-1)![task]!;
  return replies.flatMap((scored, item) => (foreign.includes(scored!.text!.trim()) ? item : []));
}

/** What the last stage says where it has forgotten, as a sign of why it forgot. */
function whyForgotten(result: Result, report: Report): string {
  const [scores, last] = [itemScores(result), report.study.stages.length - 1];
  const newest = taskAt(report, report.study.stages[last]!.learned[0]!);
  const itsAnswers = answersOfLastTask(result);
  const { task, peakStage } = falls(report)[0]!;
  const wordsAt = (stage: number): string[][] => scores[stage]![task]!.map((own) => wordsOf(own!.text!));
  const [before, after] = [peakStage!, last].map((stage) =>
    formatValue(mean(wordsAt(stage).map(({ length }) => length))),
  );
  const borrowed = wordsAt(last).filter((words) => itsAnswers.includes(words.join(' '))).length;
  return (
    `A stage is rewarded only for its own task, so it tends to give that kind of answer to everything. The last one learned ${taskName(report, newest)}, ` +
    `whose answers are single words. On ${taskName(report, task)}, its replies shrank from ${before} words on average to ${after}, and ` +
    `${borrowed} of ${wordsAt(last).length} are answers of ${taskName(report, newest)}. The caption tasks need whole sentences, so they lose most.`
  );
}

function items(result: Result, report: Report): Step {
  const to = report.study.stages.length - 1;
  const asked = forgettingAt(matrixOf(report), to, report.study.peak).terms.filter(
    ({ task }) => measureOf(report, task) !== 'CIDEr',
  );
  const { task, peakStage } = asked.reduce((worst, term) => (term.value! >= worst.value! ? term : worst));
  return {
    ...HEADINGS.items,
    paragraphs: [
      `This item of ${taskName(report, task)} was right at the task’s peak, and is wrong at the end. Does the model no ` +
        'longer see the scene, or does it answer the kind of question that it met last?',
    ],
    findings: [whyForgotten(result, report), 'Look for that below, and then change the task to “captions”.'],
    cut: 'sequential',
    exhibits: [
      {
        kind: 'example',
        example: exampleOf({ result, report }, { task, from: peakStage!, to }, borrowing(result, task))!,
      },
      forgottenItems(task, peakStage!, to),
    ],
  };
}

/** Methods are compared with sequential tuning. The weighting by similarity changes so little that it takes several seeds. */
function comparison(recording: Result, report: Report, base: Base): { texts: string[]; table: Exhibit } {
  const ends = (base === 'joint' ? JOINT_METHODS : METHODS).map((own) => lastOf(recording.study.stages, own));
  const gaps = judged([1, 2].map((method) => averageGap(recording, ends[0]!, ends[method]!)));
  const sentences = gaps.map(({ sign, text }, index) => {
    const verb = sign > 0 ? 'helps' : sign < 0 ? 'does harm at this scale' : 'shows no gain at this scale';
    return `${capitalised(METHOD_NAMES[index + 1]!)} ${verb}. Against ${METHOD_NAMES[0]}, its last Aₜ is ${text}.`;
  });
  const recorded = report.average[ends[3]!]! - report.average[ends[2]!]!;
  const rows = ends.map((stage, method) => [
    capitalised(METHOD_NAMES[method]!),
    ...[report.average[stage], report.forgetting[stage], report.evidence!.floors[stage]].map((own) => formatValue(own)),
  ]);
  return {
    texts: [
      ...sentences,
      'Each was trained once, so these 95% intervals allow for the items and not for the seed.',
      weightingFinding(SEEDED_RUNS, base, recorded),
    ],
    table: { kind: 'table', title: 'At the end', heading: ['Method', 'Aₜ', 'Fₜ', 'Noise floor of Fₜ'], rows },
  };
}

function similarities({ study, similarity = [] }: Report): Exhibit {
  const path = pathTo(study.stages, lastOf(study.stages, METHODS.at(-1)!));
  const byStage = path
    .map((stage) => similarity.filter((pair) => pair.stage === stage))
    .filter((own) => own.length > 0);
  const older = byStage.at(-1)!.map(({ old }) => old);
  return {
    kind: 'table',
    title: 'How alike each new task is to the older ones, from 0 to 1, as measured on the items',
    heading: ['New task', ...older.map((task) => study.tasks[task]!.name)],
    rows: byStage.map((pairs) => [
      study.tasks[pairs[0]!.added]!.name,
      ...older.map((task) => pairs.flatMap(({ old, similarity }) => (old === task ? fixed(similarity, 2) : [])).join()),
    ]),
  };
}

function methods(recording: Result, whole: Report): Step[] {
  const [untuned, joint] = (['untuned', 'joint'] as const).map((base) => comparison(recording, whole, base));
  const curves: Exhibit = { kind: 'figures', names: ['average', 'forgetting'] };
  return [
    {
      ...HEADINGS.methods,
      paragraphs: [
        'Replay mixes a few old scenes into each stage. Regularisation holds on to the weights that old tasks need most. ' +
          'Weighted by similarity, it holds them less firmly where the new task is like the old one.',
      ],
      findings: untuned!.texts,
      mistake:
        'The similarity weights are not constants. They come from the images, instructions and answers of each pair of ' +
        'tasks, and are worked out anew at each stage, as in the last table.',
      cut: 'methods',
      exhibits: [curves, untuned!.table, similarities(whole)],
    },
    {
      slug: 'joint',
      label: 'Joint base',
      title: 'Start from a jointly tuned base',
      paragraphs: [
        'In the second setting the base is first tuned on three tasks at once, and they count as learned. Three more ' +
          'follow one by one. One of them, “unanswerable”, also asks about things that are not there.',
      ],
      findings: joint!.texts,
      cut: 'joint',
      exhibits: [curves, joint!.table, { kind: 'figures', names: ['matrix-change'] }],
    },
  ];
}

function ownQuestion(recording: Result): Exhibit {
  const examples = Object.entries(STARTING_ITEMS).flatMap(([name, positions]) =>
    positions.map((position) => {
      const { question, image } = recording.tasks[taskAt(recording, name)]!.items[position]!;
      return { text: question!, scene: joinPath(lessonReference('pictures'), image!) };
    }),
  );
  const texts = recording.tasks.flatMap(({ items }) =>
    items.flatMap(({ question, target }) =>
      [question!, 'captions' in target ? target.captions : 'answers' in target ? target.answers : []].flat(),
    ),
  );
  return { kind: 'question', examples, words: [...new Set(texts.flatMap(wordsOf))] };
}

function recap(report: Report, rivals: Report): Step {
  const [plain, replay] = METHODS.map((method) => formatValue(rivals.forgetting[lastOf(rivals.study.stages, method)]));
  return recapStep('sequential', [
    `Training on a new task overwrites older ones. ${mostForgotten(report)}`,
    'Read the wrong answers, and not only the scores. This model often gave the kind of answer that it had learned last.',
    'Aₜ is how well the model does now, and Fₜ how far it has fallen from its best. Read both, since a model that learns nothing forgets nothing.',
    'A small Fₜ can be chance, so hold it against its noise floor.',
    `Mixing in a few old examples is a simple remedy. With replay, the last Fₜ is ${replay} and not ${plain}.`,
  ]);
}

export function picturesScript(recording: Result, reportOf: (cut: string) => Report): Script {
  const report = reportOf('sequential');
  return {
    steps: [
      predict(report),
      runStep(recording, 'It needs only this site.'),
      matrix(report),
      metrics(report),
      items(cutOf(recording, CUTS.pictures.sequential!), report),
      ...methods(recording, reportOf('all')),
      {
        slug: 'ask',
        label: 'Ask',
        title: 'Ask your own question',
        paragraphs: [
          'Pick a scene, and ask about a colour, a size, a sign or what lies where. The model knows only the words of ' +
            'this small world. Each row is one sequence, from the base to its last stage.',
        ],
        cut: 'all',
        exhibits: [ownQuestion(recording)],
      },
      recap(report, reportOf('methods')),
      reportStep('sequential'),
      lastStep,
    ],
  };
}
