/** The settings of the fit. They are part of the key of what a fit stores. */
export const RECIPE = {
  /** A candidate is taken after each round. */
  roundSteps: 30,
  mostRounds: 3,
  /** The fit ends after a round that reaches this merit, or raises it by less than `leastProgress`. */
  enoughMerit: 0.95,
  leastProgress: 0.01,
  /** If a round keeps less of the learning, half of the fit is tried too. */
  enoughKept: 0.99,
  /** The examples of one step, and what each side counts in the loss. */
  task: { examples: 1, weight: 1 },
  general: { examples: 3, weight: 1 },
  /** A step moves a factor by at most about this share of the typical size of its kind. */
  rate: 0.035,
  /** In each round the rate rises for this many steps, and then falls to zero, so that a candidate is free of its noise. */
  warmUpSteps: 3,
  /** A new adapter's `up` is zero, so its typical size counts as at least this, at rank 4. */
  leastUp: 0.02,
};
