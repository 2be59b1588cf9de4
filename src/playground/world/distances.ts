/** Figures are drawn by signed distances: how far a point is outside one, or inside if that is negative. */

/** The figure's centre is the origin. */
export type Distance = (x: number, y: number) => number;

/** `Math.hypot` may round differently from one engine to the next. */
export const length = (x: number, y: number): number => Math.sqrt(x * x + y * y);

/** How far a point is from the line that leads from the origin to (across, down). */
export function distanceToLine(x: number, y: number, across: number, down: number): number {
  const along = Math.max(0, Math.min(1, (x * across + y * down) / (across * across + down * down || 1)));
  return length(x - along * across, y - along * down);
}
