import { cutsOf } from '../../../src/engine/packing';

export const pack = (sequences, passTokens: number) =>
  Array.from(
    cutsOf(sequences, () => passTokens),
    ({ pass }) => pass,
  );
