interface Field<Value, Entered = Value> {
  value: Value;
  oncommit: (entered: Entered) => unknown;
}

/** Ties a `TextField` or a `SelectField` to one key of a record, as in `<SelectField {...form.field('peak')} />`. */
export class Form<T> {
  constructor(
    private readonly current: () => T,
    private readonly change: (fields: Partial<T>) => unknown,
  ) {}

  field<Key extends keyof T>(key: Key): Field<T[Key]> {
    return { value: this.current()[key], oncommit: (value) => this.set(key, value) };
  }

  /** An empty field removes the key, so that its default holds. */
  optional<Key extends keyof T>(key: Key, parse: (text: string) => unknown = String): Field<T[Key], string> {
    return { value: this.current()[key], oncommit: (text) => this.set(key, text === '' ? undefined : parse(text)) };
  }

  /** Offers each label for its value. The first is the default, and is shown for any value that is not listed. */
  choice<Key extends keyof T>(key: Key, values: Record<string, T[Key]>): Field<string> & { options: string[] } {
    const options = Object.keys(values);
    const value = options.find((label) => values[label] === this.current()[key]) ?? options[0]!;
    return { options, value, oncommit: (label) => this.set(key, values[label]) };
  }

  number<Key extends keyof T>(key: Key, min: number, ifEmpty?: number): Field<T[Key], string> & { min: number } {
    return { min, value: this.current()[key], oncommit: (text) => this.set(key, text ? Number(text) : ifEmpty) };
  }

  private set(key: keyof T, value: unknown): unknown {
    return this.change({ [key]: value } as Partial<T>);
  }
}
