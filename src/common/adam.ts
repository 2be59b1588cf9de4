/** Adam (Kingma and Ba 2015) on one array of factors. All its state is one array too, so that a fit can be stored. */
const [MEAN_DECAY, SQUARE_DECAY, EPSILON] = [0.9, 0.99, 1e-8];

export class Adam {
  readonly factors: Float32Array;
  private readonly means: Float32Array;
  private readonly squares: Float32Array;

  constructor(readonly state: Float32Array<ArrayBuffer>) {
    const count = (state.length - 1) / 3;
    const part = (place: number): Float32Array => state.subarray(1 + place * count, 1 + (place + 1) * count);
    [this.factors, this.means, this.squares] = [part(0), part(1), part(2)];
  }

  static from(factors: Float32Array): Adam {
    const adam = new Adam(new Float32Array(1 + 3 * factors.length));
    adam.factors.set(factors);
    return adam;
  }

  get steps(): number {
    return this.state[0]!;
  }

  /** Each factor's learning rate is its entry of `rates` times `scale`. */
  step(gradient: Float32Array, rates: Float32Array, scale = 1): void {
    const { factors, means, squares } = this;
    const steps = ++this.state[0]!;
    const [ofMean, ofSquare] = [scale / (1 - MEAN_DECAY ** steps), 1 / (1 - SQUARE_DECAY ** steps)];
    for (let at = 0; at < factors.length; at++) {
      const slope = gradient[at]!;
      means[at] = MEAN_DECAY * means[at]! + (1 - MEAN_DECAY) * slope;
      squares[at] = SQUARE_DECAY * squares[at]! + (1 - SQUARE_DECAY) * slope * slope;
      factors[at]! -= (rates[at]! * ofMean * means[at]!) / (Math.sqrt(squares[at]! * ofSquare) + EPSILON);
    }
  }
}
