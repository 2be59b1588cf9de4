/** Seeded sequences of drop, edit, run, stop and reload: no score from a wrong file, and no result or draft lost. */
import { expect, test } from 'vitest';
import { checkpoint, file, newBrowser, openTab, pictures, table } from '../support/tab';
import { range } from '../../src/common/numbers';
import { isSame } from '../../src/common/same';
import { openDatabase, readStates } from '../../src/store/database';
import { emptyStudy, removeStage, removeTask } from '../../src/study/edit';
import { predictionsFolder } from '../support/results/predictions';
import { seeded } from '../support/results/results';
import { dropOf } from '../support/models/trainer-folders';

const SEEDS = Number(process.env.SEEDS ?? 8);
const STEPS = 50;
const SCORES = { 1: 80, 2: 60, 3: 35 };
const PREDICTIONS = dropOf(predictionsFolder({ 1: { gqa: SCORES[1] }, 2: { gqa: SCORES[2] }, 3: { gqa: SCORES[3] } }));

/** Each answer names its weights and its image, each image its folder and version, and each question that version. */
function checkFiles({ study, tasks, responses, view }) {
  study.stages.forEach(({ model, outputs }, stage) =>
    study.tasks.forEach(({ name, data }, task) => {
      if (data?.startsWith('ebbline:')) return;
      if (outputs) {
        if (outputs[name]) expect(view.report.scores[stage][task]).toBe(SCORES[/(\d)-gqa/.exec(outputs[name])[1]]);
        return;
      }
      responses[stage][task].forEach((answered, item) => {
        if (answered?.[0].kind !== 'generation') return;
        const { image, question } = tasks[task].items[item];
        const picture = `${data.split('/').at(-2)} ${question} ${/\d/.exec(image)[0]}`;
        expect(answered[0].text).toBe(`${/checkpoint-(\d)/.exec(model)[1]} saw ${picture}`);
      });
    }),
  );
}

const answersOf = ({ responses }) => responses.flat(2).map((own) => own?.[0].text);

function holds(newer, older) {
  if (!isSame(newer.study, older.study)) return false;
  const now = answersOf(newer);
  return answersOf(older).every((text, index) => text === undefined || text === now[index]);
}

/** A drop may add to a study, which is then still there. */
const grewFrom = (study, before) =>
  study.title === before.title &&
  before.stages.every(({ model, outputs }) =>
    study.stages.some((stage) => stage.model === model && isSame(stage.outputs, outputs)),
  ) &&
  before.tasks.every(({ data, benchmark }) =>
    study.tasks.some((task) => (data ? task.data === data : task.benchmark === benchmark)),
  );

async function play(seed: number, log: string[]) {
  newBrowser();
  const random = seeded(seed);
  const pick = (options) => options[Math.floor(random() * options.length)];
  const database = await openDatabase();
  let [tab, shown, checkpoints, results, studies, answers] = [await openTab(), undefined, 1, [], [], 0];

  async function run(most = Infinity) {
    if (!(await tab.preview()).plan) return;
    const result = await tab.run(most);
    checkFiles(result);
    answers += answersOf(result).filter(Boolean).length;
    shown = result.id;
  }
  async function drop(files) {
    const outcome = await tab.drafts.drop(files, shown ? { result: shown } : 'draft');
    if (!outcome.keepsPage) shown = outcome.result?.id;
    if (outcome.shouldRun) await run();
  }
  const imageSet = (name = pick(['a', 'b']), version = pick(['v1', 'v1', 'v2']), count = pick([2, 2, 2, 1])) => [
    table(`/${name}/questions.csv`, version),
    ...pictures(`/${name}/images`, `${name} ${version} `, count),
  ];
  const trainer = () => range(checkpoints).flatMap((step) => checkpoint(`/run/checkpoint-${step + 1}`, step + 1));
  const edit = async (change) => void ([shown] = [undefined, await tab.drafts.save(change(tab.study()))]);
  const anyResult = async () => pick(await tab.results.list())?.id;

  const steps = {
    'drop images': () => drop(imageSet()),
    'drop both folders': () => drop([...imageSet('a'), ...imageSet('b')]),
    'drop the run': () => drop(trainer()),
    'train on': () => ((checkpoints = Math.min(3, checkpoints + 1)), drop(trainer())),
    'supply all, and run': async () => (await drop(trainer()), await drop(imageSet()), run(pick([1, 3, Infinity]))),
    'drop predictions': (step = pick([1, 2, 3])) =>
      drop(PREDICTIONS.filter(({ path }) => path.includes(`/${step}-gqa`) || path.includes('annotations1'))),
    'drop a stray file': () => drop([file('/notes/a.pdf', ''), file('/notes/b.pdf', '')]),
    run: () => run(),
    'run and stop': () => run(pick([1, 2, 3])),
    reload: async () => void (tab = await openTab()),
    'open a result': async () => void (shown = await anyResult()),
    'show the draft': () => void (shown = undefined),
    'take up a result': async (id?) =>
      (id = await anyResult()) && ([shown] = [undefined, await tab.drafts.openStudyOf(id)]),
    'go back to a study': async (entry?) =>
      (entry = pick(await tab.drafts.earlier())) && ([shown] = [undefined, await tab.drafts.reopen(entry.key)]),
    'new study': async () => void ([shown] = [undefined, await tab.drafts.startOver(emptyStudy())]),
    'edit the title': () => edit((study) => ({ ...study, title: `Step ${log.length}` })),
    'edit a stage away': () => edit((study) => (study.stages.length > 1 ? removeStage(study, 1) : study)),
    'edit a task away': () => edit((study) => (study.tasks.length > 1 ? removeTask(study, 0) : study)),
  };

  for (const _ of range(STEPS)) {
    const [name, before] = [pick([...Object.keys(steps), 'supply all, and run']), tab.study()];
    log.push(name);
    await steps[name]();

    const stored = await tab.stored();
    for (const older of results)
      expect(
        stored.some((newer) => holds(newer, older)),
        'a result is lost',
      ).toBe(true);
    const aside = (await readStates(database, 'earlier draft')).map(([, { draft }]) => draft);
    const kept = [tab.study(), ...aside, ...stored.map(({ study }) => study)];
    const owed = name.startsWith('edit') || before.stages.length + before.tasks.length === 0 ? [] : [before];
    for (const study of owed)
      expect(
        kept.some((other) => grewFrom(other, study)),
        'the draft is lost',
      ).toBe(true);
    for (const study of studies)
      expect(
        kept.some((other) => isSame(other, study)),
        'a study set aside is lost',
      ).toBe(true);
    [results, studies] = [stored, aside];
  }
  return answers;
}

test.each(range(SEEDS))('sequence %i', async (seed) => {
  const log = [];
  const answers = await play(seed, log).catch((error) => {
    error.message += `\nAfter: ${log.join('; ')}`;
    throw error;
  });
  expect(answers).toBeGreaterThan(0);
});
