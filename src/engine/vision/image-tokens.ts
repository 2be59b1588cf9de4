/** The tokens of the images that a batch of prompts shows, and what a decoder must know about them in each pass. */
import type { Vision } from '../../models/architectures/net';
import { equalParts, furtherResult, type RowDetails } from '../../models/architectures/vision/vision';
import type { Grid, Place } from '../../models/processors/processor';
import { FIRST_VECTOR, type Pass } from '../backend';

interface ImageToken {
  /** Its row in each of the connector's results. */
  rows: Float32Array[];
  place: Place;
  /** How far it moves the position on. An image's last token moves it past the longer side, and the others not at all. */
  step: number;
}

export class ImageTokens {
  private readonly tokens: ImageToken[] = [];
  tiles = 0;
  bytes = 0;

  constructor(private readonly vision: Vision) {}

  /** Each image gets tokens of its own, so the prefix tree shares it among its questions and no others. */
  add({ values, ...grid }: Grid & { values: Float32Array }): number[] {
    const { processor, connector } = this.vision;
    const [tiles, count] = [processor.tileCount(grid), connector.rowsOf(grid)];
    this.tiles += tiles;
    this.bytes += values.byteLength;
    return equalParts(values, tiles).flatMap((tile) => {
      const results = equalParts(tile, tile.length / count / connector.width).map((own) => equalParts(own, count));
      return results[0]!.map((_, index) => {
        const place: Place = [Math.floor(index / grid.columns), index % grid.columns];
        const step = index === count - 1 ? Math.max(grid.rows, grid.columns) : 0;
        return FIRST_VECTOR - 1 + this.tokens.push({ rows: results.map((own) => own[index]!), place, step });
      });
    });
  }

  get vectors(): Float32Array[] {
    return this.tokens.map(({ rows }) => rows[0]!);
  }

  /** The function must get all passes of one context, in order. */
  detailer(): (pass: Pass) => Pass {
    const { pairAxes } = this.vision;
    /** By slot, the position at which its children start. */
    let ends: number[] = [];
    return (pass) => {
      const seen = pass.tokens.map((token) => (token >= FIRST_VECTOR ? this.tokens[token - FIRST_VECTOR] : undefined));
      const details: RowDetails = { given: this.further(seen) };
      if (!pairAxes) return { ...pass, ...details };
      const pairPositions = seen.map((token) => {
        const start = ends[pass.parents[ends.length]!] ?? 0;
        ends.push(start + (token?.step ?? 1));
        const offsets = [0, ...(token?.place ?? [0, 0])];
        return pairAxes.map((axis) => start + offsets[axis]!);
      });
      ends = pass.kept.map((slot) => ends[slot]!);
      return { ...pass, ...details, pairPositions };
    };
  }

  /** The rows of a text's tokens stay zeros. */
  private further(seen: (ImageToken | undefined)[]): RowDetails['given'] {
    const { width } = this.vision.connector;
    const given: Record<string, Float32Array> = {};
    seen.forEach((token, row) =>
      token?.rows.slice(1).forEach((values, result) => {
        (given[furtherResult(result)] ??= new Float32Array(seen.length * width)).set(values, row * width);
      }),
    );
    return given;
  }
}
