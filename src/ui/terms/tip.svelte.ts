/** The one explanation that is on show, and the element that it belongs to. */
export const tip = $state<{ text?: string; of?: HTMLElement }>({});

export function showTip(of: HTMLElement, text: string): void {
  [tip.of, tip.text] = [of, text];
}

export function hideTip(): void {
  [tip.of, tip.text] = [undefined, undefined];
}
