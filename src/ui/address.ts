/** The result on show is part of the address, so that reloading and going back work. */

export function resultInAddress(): string | undefined {
  return /^#result\/(\w+)$/.exec(location.hash)?.[1];
}

/** A link that holds a study or a matrix. It leaves the address, so that a reload does not undo later edits. */
export function takeSharedFragment(): string | undefined {
  const { hash, pathname, search } = location;
  if (!/^#(study|matrix)\//.test(hash)) return undefined;
  history.replaceState(null, '', pathname + search);
  return hash;
}

export function addressOf(id: string): string {
  return `#result/${id}`;
}

export function setResultInAddress(id: string | undefined): void {
  if (id === resultInAddress()) return;
  history.pushState(null, '', id === undefined ? location.pathname + location.search : addressOf(id));
  scrollTo(0, 0);
}

export function deviceInAddress(): string | null {
  return new URLSearchParams(location.search).get('device');
}
