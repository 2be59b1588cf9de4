/** Whether two pieces of plain data are equal. The order of fields does not count, nor does a field that is undefined. */
export function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((own, at) => isSame(own, b[at]));
  return Object.keys({ ...a, ...b }).every((key) => isSame(a[key as never], b[key as never]));
}
