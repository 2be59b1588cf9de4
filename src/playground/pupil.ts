/** One base on a device, which is shown each scene when it first needs it. All runs from that base share it. */
import { groupBy } from '../common/groups';
import { Memo } from '../common/memo';
import { sum } from '../common/numbers';
import type { Learner } from '../engine/gradients/learner';
import type { GenerationRequest } from '../engine/text/generation';
import { SIMILARITY_KINDS, type TaskVectors } from '../metrics/similarity';
import type { Response } from '../requests/requests';
import { factorCount, type Gradient } from '../requests/trainer';
import { meanVector } from '../tasks/probes';
import { examplesIn, imageOf, importanceExercises, similarityExercises, type Exercise } from './course';
import type { TaskName } from './settings';
import { drawScene } from './world/draw';
import type { Scene } from './world/scene';

/** A request about a scene, with the factors that are to answer it. */
export interface Asking {
  scene: Scene;
  request: GenerationRequest;
  factors: Float32Array;
}

export class Pupil {
  /** These factors leave the base as it is. */
  readonly untrained: Float32Array;
  private readonly shown = new Map<string, Promise<void>>();
  private readonly vectors = new Memo<TaskVectors>(Infinity);

  constructor(readonly learner: Learner) {
    this.untrained = new Float32Array(factorCount(learner.layers));
  }

  async gradient(factors: Float32Array, batch: readonly Exercise[]): Promise<Gradient> {
    await this.show(batch);
    return this.learner.gradient(factors, batch.flatMap(examplesIn));
  }

  /** How much the task's loss depends on each weight, scaled to a mean of 1 so that all tasks count alike. */
  async importance(factors: Float32Array, task: TaskName): Promise<Float32Array> {
    const exercises = importanceExercises(task);
    await this.show(exercises);
    const squares = await this.learner.importance(factors, exercises.map(examplesIn));
    const mean = sum(squares) / squares.length;
    return squares.map((square) => square / mean);
  }

  /** The base's mean vectors for the task's training images, instructions and answers. */
  vectorsOf(task: TaskName): Promise<TaskVectors> {
    return this.vectors.get(task, async () => {
      const exercises = similarityExercises(task);
      await this.show(exercises);
      const vectors: TaskVectors = {};
      for (const kind of SIMILARITY_KINDS) {
        const requests = exercises.map(({ scene, turns: [turn] }) => {
          const text = ` ${kind === 'answer' ? turn!.answer : turn!.question}`;
          return { kind: 'embedding' as const, ...(kind === 'image' ? { text: '', image: imageOf(scene) } : { text }) };
        });
        vectors[kind] = meanVector(await this.learner.answer(this.untrained, requests));
      }
      return vectors;
    });
  }

  async answer(askings: readonly Asking[]): Promise<Response[]> {
    await this.show(askings);
    const responses: Response[] = [];
    for (const [factors, places] of groupBy(askings.keys(), (place) => askings[place]!.factors)) {
      const requests = places.map((place) => ({ ...askings[place]!.request, image: imageOf(askings[place]!.scene) }));
      (await this.learner.answer(factors, requests)).forEach((response, at) => (responses[places[at]!] = response));
    }
    return responses;
  }

  private async show(holders: readonly { scene: Scene }[]): Promise<void> {
    const scenes = new Map(holders.map(({ scene }) => [imageOf(scene), scene]));
    const unseen = [...scenes].filter(([image]) => !this.shown.has(image));
    if (unseen.length > 0) {
      const showing = this.learner.show(new Map(unseen.map(([image, scene]) => [image, drawScene(scene)])));
      for (const [image] of unseen) this.shown.set(image, showing);
    }
    await Promise.all(Array.from(scenes.keys(), (image) => this.shown.get(image)));
  }
}
