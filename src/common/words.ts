/** How amounts are worded, the same in the page and on the command line. */

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function list(words: readonly string[]): string {
  return new Intl.ListFormat('en-GB').format(words);
}

export function quotedList(names: readonly string[], most = Infinity): string {
  const quoted = names.map((name) => `"${name}"`);
  return list(names.length > most + 1 ? [...quoted.slice(0, most), `${names.length - most} more`] : quoted);
}

export function size(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function languageName(code: string): string {
  return /^[a-z]{2,3}$/.test(code) ? (new Intl.DisplayNames('en', { type: 'language' }).of(code) ?? code) : code;
}
