/** SHA-256 in hexadecimal, as `sha256sum` and the Hub print it. */
export async function sha256(content: string | Uint8Array<ArrayBuffer>): Promise<string> {
  const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content;
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** A hash of plain data that is short enough to use as an id. */
export async function shortHash(value: unknown): Promise<string> {
  return (await sha256(JSON.stringify(value))).slice(0, 16);
}
