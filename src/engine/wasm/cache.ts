/** A context's cache. Layers of one kind and one width share a set of pages, in which each has some of the heads. */
import type { Operation } from '../../models/architectures/operations';
import type { Pass } from '../backend';
import { cachedBy, longestKernel, mixersIn, ownerOf, tappedLater } from '../cache-layout';
import type { Machine } from './machine';
import { Pages } from './pages';

/** Where a layer's vectors are cached. */
export interface Place {
  pages: Pages;
  firstHead: number;
}

export class Cache {
  private readonly places = new Map<Operation, Place>();
  private readonly sets: { kind: Operation['kind']; width: number; shape: { heads: number }; pages: Pages }[] = [];
  private readonly kernel: number;

  constructor(machine: Machine, operations: Operation[]) {
    this.kernel = longestKernel(operations);
    for (const operation of mixersIn(operations)) {
      this.places.set(operation, this.places.get(ownerOf(operation, operations)) ?? this.newPlace(machine, operation));
    }
  }

  placeOf(operation: Operation): Place {
    return this.places.get(operation)!;
  }

  begin({ tokens }: Pass): void {
    for (const { pages } of this.sets) pages.add(tokens.length);
  }

  end(pass: Pass): void {
    for (const { kind, pages } of this.sets) {
      pages.keep(pass.kept, kind === 'convolve' ? tappedLater(pass, this.kernel) : undefined);
    }
  }

  free(): void {
    for (const { pages } of this.sets) pages.free();
  }

  private newPlace(machine: Machine, operation: Operation): Place {
    const [{ kind }, { heads, width }] = [operation, cachedBy(operation)];
    let set = this.sets.find((one) => one.kind === kind && one.width === width);
    if (!set) {
      const shape = { heads: 0, width };
      this.sets.push((set = { kind, width, shape, pages: new Pages(machine, shape) }));
    }
    set.shape.heads += heads;
    return { pages: set.pages, firstHead: set.shape.heads - heads };
  }
}
