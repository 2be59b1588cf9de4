/** Keeps the latest results of slow work that is asked for again, as when the page plans on every edit. A failure is not kept. */
export class Memo<T> {
  private readonly known = new Map<string, Promise<T>>();

  constructor(private readonly capacity: number) {}

  /** `inputs` are all that decides the result. */
  get(inputs: unknown, work: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(inputs);
    const result =
      this.known.get(key) ??
      work().catch((error: unknown) => {
        this.known.delete(key);
        throw error;
      });
    // A map keeps the order of insertion, so its first key is the one unused the longest.
    this.known.delete(key);
    this.known.set(key, result);
    if (this.known.size > this.capacity) this.known.delete(this.known.keys().next().value!);
    return result;
  }
}
