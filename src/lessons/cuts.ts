/** A recording has too many stages to take in at once. A cut is the part of it that one step of a lesson shows. */
import type { Result } from '../result/result';
import { partsOf, pathTo } from '../study/sequences';
import { languageOf, type Stage, type Study } from '../study/study';
import { isLesson, type LessonName } from './names';

export interface Cut {
  label: string;
  title: string;
  /** The prefixes of the stages' names. Without them, the cut is the whole recording. */
  sequences?: string[];
  transfer?: Study['transfer'];
  /** A cut of one sequence drops the prefix from its stages' names. */
  rename?(name: string, position: number): string;
}

export const METHODS = ['sequential', 'replay', 'regularised', 'by similarity'];
export const JOINT_METHODS = METHODS.map((method) => `joint, ${method}`);

const unprefixed = (name: string): string => name.split(': ').at(-1)!;
const toBulgarian = { source: 'en', target: 'bg' };

/** A lesson opens on its first cut. */
export const CUTS: Record<LessonName, Record<string, Cut>> = {
  pictures: {
    sequential: {
      label: 'Sequential tuning',
      title: 'Five tasks, tuned one after another',
      sequences: ['sequential'],
      rename: (name, position) => (position > 0 ? `stage ${position} (${unprefixed(name)})` : name),
    },
    methods: { label: 'Four methods', title: 'Four ways to tune one base', sequences: METHODS },
    joint: { label: 'From a jointly tuned base', title: 'Four ways on from joint tuning', sequences: JOINT_METHODS },
    all: { label: 'All stages', title: 'Both settings, with four methods each' },
  },
  languages: {
    plain: {
      label: 'Bulgarian',
      title: 'Two rounds of Bulgarian',
      sequences: ['plain'],
      transfer: toBulgarian,
      rename: unprefixed,
    },
    methods: {
      label: 'Three methods',
      title: 'Three ways to learn Bulgarian',
      sequences: ['plain', 'replay', 'merged'],
      transfer: toBulgarian,
    },
    german: {
      label: 'German',
      title: 'Two rounds of German',
      sequences: ['German'],
      transfer: { source: 'en', target: 'de' },
      rename: unprefixed,
    },
    all: { label: 'All stages', title: 'Bulgarian by three methods, and German' },
  },
};

export const lastOf = (stages: readonly Stage[], sequence: string): number =>
  stages.findLastIndex(({ name }) => name.startsWith(`${sequence}: `));

export const taskAt = ({ study }: { study: Study }, name: string): number =>
  study.tasks.findIndex((task) => task.name === name);

/** Includes the parts of merges, so that the cut is a study that can run. */
function stagesBehind(stages: readonly Stage[], last: number): number[] {
  return pathTo(stages, last).flatMap((stage) => [stage, ...partsOf(stages, stage)]);
}

export function cutOf(recording: Result, { title, sequences, transfer, rename }: Cut): Result {
  const { study, provenance, responses, vectors } = recording;
  if (!sequences) return { ...recording, study: { ...study, title } };
  const kept = new Set(sequences.flatMap((sequence) => stagesBehind(study.stages, lastOf(study.stages, sequence))));
  const someStages = <T>(byStage: readonly T[]): T[] => byStage.filter((_, stage) => kept.has(stage));
  const stages = someStages(study.stages).map((stage, position) =>
    rename ? { ...stage, name: rename(stage.name, position), after: undefined } : stage,
  );
  const learned = stages.flatMap((stage) => stage.learned);
  const isKept = study.tasks.map((task) =>
    transfer ? Object.values(transfer).includes(languageOf(task)!) : learned.includes(task.name),
  );
  const someTasks = <T>(byTask: readonly T[]): T[] => byTask.filter((_, task) => isKept[task]);
  return {
    ...recording,
    study: { ...study, title, transfer, stages, tasks: someTasks(study.tasks) },
    provenance: {
      ...provenance,
      stages: someStages(provenance.stages).map(({ seconds, ...stage }) => ({
        ...stage,
        seconds: { ...seconds, tasks: someTasks(seconds.tasks) },
      })),
      tasks: someTasks(provenance.tasks),
    },
    tasks: someTasks(recording.tasks),
    responses: someStages(responses).map(someTasks),
    vectors: vectors && someTasks(vectors),
  };
}

/** The page uses this in place of a stored result's id. */
export const cutId = (lesson: LessonName, cut: string): string => `${lesson}/${cut}`;

export function cutWithId(id: string): { lesson: LessonName; cut: Cut } | undefined {
  const [lesson, name = ''] = id.split('/');
  return isLesson(lesson) && Object.hasOwn(CUTS[lesson], name) ? { lesson, cut: CUTS[lesson][name]! } : undefined;
}
