/** How fast a device is at one precision. It is stored, so its fields are a stored format. */

/** In seconds. A small model's time goes by its layers, and a large one's by its weights. */
export interface Rate {
  perLayer: number;
  perWeight: number;
}

export interface Speed {
  /** What the first engine of a run takes beyond the later ones, in seconds. */
  start: number;
  load: Rate;
  /** For each token of a full pass. */
  token: Rate;
  /** For a pass with next to no tokens. */
  pass: Rate;
  answersAtOnce: number;
}
