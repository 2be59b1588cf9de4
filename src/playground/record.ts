/** A run's finished stages as an ordinary study, with its files and its result. */
import { overlaid, type Folder, type SourceFile } from '../data/files';
import { lessonReference } from '../data/references';
import { LEARNER_PRECISION, type Learner } from '../engine/gradients/learner';
import { stacked } from '../engine/weights/adapters';
import { byLayer } from '../requests/trainer';
import type { Result } from '../result/result';
import { planRun, type Plan } from '../run/plan';
import type { Platform } from '../run/platform';
import { resultOf } from '../run/result-of';
import type { WeightsStage } from '../run/stages/source';
import { plainLoras } from '../saving/adapter';
import { filesIn, textFile } from '../saving/files';
import { savedForm } from '../saving/saved-form';
import { emptyStudy } from '../study/edit';
import type { Stage, Study } from '../study/study';
import type { Paper } from './exam';
import { defaultsFor, KNOWN_TASKS, methodLabel, orderLabel, watchedTasks, type Base, type Settings } from './settings';
import { studyTask } from './world/test-set';

const MODEL = lessonReference('pictures/base');

const FIRST_STAGES: Record<Base, Stage> = {
  untuned: { name: 'base', model: MODEL, learned: [] },
  joint: {
    name: 'joint base',
    model: MODEL,
    adapters: [lessonReference('pictures/joint-base')],
    learned: KNOWN_TASKS.joint,
  },
};

export function baseStudy(base: Base): Study {
  return { ...emptyStudy(), precision: LEARNER_PRECISION, stages: [FIRST_STAGES[base]] };
}

const hyphenated = (name: string): string => name.replaceAll(' ', '-');

/** Runs with different settings get different titles. */
function titleOf(settings: Settings): string {
  const { base, order, steps, rate, seed } = settings;
  const usual = defaultsFor(base);
  const unusual = [
    base === 'joint' && 'joint base',
    steps !== usual.steps && `${steps} steps`,
    rate !== usual.rate && `rate ${rate}`,
  ];
  return [
    `Playground: ${methodLabel(settings)} on ${orderLabel(order)}`,
    ...unusual.filter(Boolean),
    `seed ${seed}`,
  ].join(', ');
}

export class RunRecord {
  /** The first is the base's. */
  readonly papers: Paper[][] = [];
  /** By reference. */
  readonly folders = new Map<string, Folder>();
  readonly files = new Map<string, SourceFile>();
  private readonly study: Study;
  private readonly platform: Platform;

  constructor(
    private readonly settings: Settings,
    private readonly learner: Learner,
    given: Platform,
  ) {
    this.study = {
      ...baseStudy(settings.base),
      title: titleOf(settings),
      tasks: watchedTasks(settings).map(studyTask),
    };
    const sources = overlaid(given.sources, this.files, this.folders);
    // Every response comes from the run itself.
    const responses = { ...given.responses, get: async () => [], getDistance: async () => undefined };
    this.platform = { ...given, sources, responses, folders: new Map(), devices: [learner.device.kind as 'wasm'] };
  }

  plan(): Promise<Plan> {
    return planRun({ ...this.study, stages: [...this.study.stages] }, this.platform);
  }

  addBase(first: Plan, papers: Paper[]): void {
    this.add(first, this.study.stages.pop()!, papers);
  }

  /** The adapter holds the joint base's too, so that it needs nothing but the untuned model. */
  async addStage(first: Plan, factors: Float32Array, papers: Paper[]): Promise<void> {
    const number = this.papers.length;
    const [task, base] = [this.settings.order[number - 1]!, first.stages[0] as WeightsStage];
    const adapters = byLayer(this.learner.layers, factors);
    for (const {
      weight: { name },
      factors: own,
    } of plainLoras(base) ?? [])
      adapters.set(name, stacked(await own(1), adapters.get(name)!));
    const [{ folder }, reference] = [
      await savedForm(base, { adapters, base: MODEL }),
      `./${number}-${hyphenated(task)}`,
    ];
    this.folders.set(reference, { ...folder, label: reference });
    this.add(
      first,
      { name: `stage ${number} (${task})`, model: MODEL, adapters: [reference], learned: [task] },
      papers,
    );
  }

  async result(): Promise<Result> {
    const [plan, { device }] = [await this.plan(), this.learner];
    plan.stages.forEach(({ kind, tasks, responses }, stage) => {
      if (kind === 'outputs') return;
      tasks.forEach(({ keys }, task) =>
        keys.forEach(([key], item) =>
          responses.set(key!, { response: this.papers[stage]![task]!.responses[item]!, device }),
        ),
      );
    });
    const result = resultOf(plan);
    // Predictions that stay the same from stage to stage are no slip here, but what an adapter for each task is for.
    for (const task of result.provenance.tasks) delete task.notices;
    return result;
  }

  /** By path: the study, the adapters, and the base that PEFT needs for them. */
  async savedFiles(): Promise<Map<string, SourceFile>> {
    const all = new Map([
      ['./study.json', textFile('study.json', `${JSON.stringify(this.study, null, 2)}\n`)],
      ...this.files,
    ]);
    for (const [path, folder] of [...this.folders, ['./base', await this.platform.sources.folder(MODEL)] as const])
      for (const [name, file] of await filesIn(folder)) all.set(`${path}/${name}`, file);
    return new Map([...all].map(([path, file]) => [path.slice('./'.length), file]));
  }

  /** No one adapter gives a router's answers, so the stages of such a run are known by their predictions. */
  private add({ tasks }: Plan, stage: Stage, papers: Paper[]): void {
    const number = this.papers.push(papers) - 1;
    if (this.settings.method !== 'expansion') return void this.study.stages.push(stage);
    const outputs = this.study.tasks.map(({ name }, task) => {
      const path = `./predictions/${number}-${hyphenated(name)}.jsonl`;
      const rows = tasks[task]!.items.map(({ id, question }, item) => ({
        question_id: id,
        prompt: question,
        text: papers[task]!.marks[item]!.text,
      }));
      this.files.set(path, textFile(path, rows.map((row) => `${JSON.stringify(row)}\n`).join('')));
      return [name, path];
    });
    this.study.stages.push({ name: stage.name, outputs: Object.fromEntries(outputs), learned: stage.learned });
  }
}
