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

  number<Key extends keyof T>(key: Key, min: number): Field<T[Key], string> & { min: number } {
    return { min, ...this.optional(key, Number) };
  }

  private set(key: keyof T, value: unknown): unknown {
    return this.change({ [key]: value } as Partial<T>);
  }
}
