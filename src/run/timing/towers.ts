/** An image is encoded once for all the stages that have the same tower. This says which cell pays for it. */
import { shapesIn } from '../../models/architectures/shapes';
import type { OpenStage } from '../stages/stages';
import type { Piece } from './workload';

/** A tensor that no adapter or merge touched is the very same formula as in the base. An export shares with none. */
function towerOf({ assembly, checkpoint }: OpenStage): unknown[] {
  const tower = assembly?.model.vision?.tower;
  return tower ? Array.from(shapesIn(tower.describe).keys(), (name) => assembly.tensors.get(name)) : [checkpoint];
}

export class Towers {
  /** By stage, and shared between those of one tower: the cell that encodes each image. */
  private readonly payers: Map<string, string>[] = [];

  constructor(stages: readonly (OpenStage | undefined)[]) {
    const towers = stages.map((stage) => (stage ? towerOf(stage) : []));
    for (const own of towers) {
      const twin = towers.findIndex(
        (other) => other.length === own.length && other.every((part, at) => part === own[at]),
      );
      this.payers.push(this.payers[twin] ?? new Map());
    }
  }

  /** These were answered, so their images' encodings are stored. */
  settle(stage: number, pieces: readonly Piece[]): void {
    for (const { image } of pieces) if (image) this.payers[stage]!.set(image.name, 'paid');
  }

  /** Returns a count of the tiles that a cell encodes in each of its batches. The first cell to ask for an image pays. */
  counterFor(stage: number, task: number): (batch: readonly Piece[]) => number {
    const [payers, cell, counted] = [this.payers[stage]!, `${stage} ${task}`, new Set<string>()];
    return (batch) => {
      let tiles = 0;
      for (const { image } of batch) {
        if (!image || counted.has(image.name) || (payers.get(image.name) ?? cell) !== cell) continue;
        payers.set(image.name, cell);
        counted.add(image.name);
        tiles += image.tiles;
      }
      return tiles;
    };
  }
}
