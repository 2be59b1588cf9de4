/** An empty field means the default. */
export function optionalNumber(text: string): number | undefined {
  return text === '' ? undefined : Number(text);
}
