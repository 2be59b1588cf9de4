/** A tensor in the graph. Some nodes are written only when they are read, so that their reader can do their work too. */
import type { Rope, Tensor } from '../../models/architectures/net';
import type { HeldLayout } from './matrix';

export interface Projection {
  kind: 'projection';
  of: Value;
  layout: HeldLayout;
  /** The tensor's name in the checkpoint. */
  bias: string | undefined;
}

export type Step = Projection | { kind: 'sum'; of: [Value, Value] } | { kind: 'rope'; of: Value; rope: Rope };

export class Value implements Tensor {
  constructor(
    readonly width: number,
    private source: string | { step: Step; write(): string },
    /** It has only the rows that the head or the caller wants, and not one for each token. */
    readonly isNarrowed = false,
  ) {}

  get name(): string {
    if (typeof this.source !== 'string') this.source = this.source.write();
    return this.source;
  }

  /** The step that makes it, while no node does. */
  get unwritten(): Step | undefined {
    return typeof this.source === 'string' ? undefined : this.source.step;
  }

  /** Another node has made it along the way. */
  writtenAs(name: string): void {
    this.source = name;
  }

  /** A value with the same rows. */
  followedBy(source: Value['source'], width = this.width): Value {
    return new Value(width, source, this.isNarrowed);
  }
}
