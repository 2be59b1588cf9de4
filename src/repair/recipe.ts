/** The settings of the fit. They are part of the key of what a fit stores. */
export const RECIPE = {
  /** A candidate is taken after each round. */
  roundSteps: 30,
  mostRounds: 4,
  /** The fit ends after a round that raises its merit by less than this. */
  leastProgress: 0.01,
  /** The examples of one step, and what each side counts in the loss. */
  task: { examples: 1, weight: 1, replyTokens: 96 },
  general: { examples: 3, weight: 1, replyTokens: 32 },
  /** At first a step moves a factor by about this share of the typical size of its kind. */
  rate: 0.04,
  /** The rate has halved after this many steps. */
  halvingSteps: 30,
  /** A new adapter's `up` is zero, so its typical size counts as at least this, at rank 4. */
  leastUp: 0.02,
};
