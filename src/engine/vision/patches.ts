import type { Vision } from '../../models/architectures/net';

/** A tile, channels first, as a row for each patch in the order of a convolution's weights. Spare pixels are dropped. */
export function patchesOf(tile: Float32Array, { tileSize, patchSize }: Vision): Float32Array {
  const side = Math.floor(tileSize / patchSize);
  const patches = new Float32Array(3 * (side * patchSize) ** 2);
  let at = 0;
  for (let patch = 0; patch < side * side; patch++) {
    const corner = (Math.floor(patch / side) * tileSize + (patch % side)) * patchSize;
    for (let channel = 0; channel < 3; channel++) {
      for (let y = 0; y < patchSize; y++) {
        const start = corner + (channel * tileSize + y) * tileSize;
        for (let x = 0; x < patchSize; x++) patches[at++] = tile[start + x]!;
      }
    }
  }
  return patches;
}
