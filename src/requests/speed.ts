/** How fast a device is at one precision. It is stored, so its fields are a stored format. */

/** In seconds. A small model's time depends mostly on its layers, and a large one's on its weights. */
export interface Rate {
  perLayer: number;
  perWeight: number;
}

export interface Speed {
  /** How many seconds longer the first engine of a run takes to start than the later ones. */
  start: number;
  load: Rate;
  /** For each token of a full pass. */
  token: Rate;
  /** For a pass with very few tokens, as in generation. */
  pass: Rate;
  answersAtOnce: number;
}
