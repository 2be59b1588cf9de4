/** The place within a report is kept with the history's entry, so that Back and a reload return to it. */
import type { ItemQuery } from '../../result/items/browse';

export const PARTS = ['Summary', 'Scores', 'Figures', 'Items', 'Details', 'Export'] as const;

interface Place {
  /** The id of the result, or of the cut of a lesson's recording. */
  id: string;
  part: (typeof PARTS)[number];
  query?: ItemQuery;
}

class Places {
  current = $state.raw<Place | null>(history.state);

  go(place: Place): void {
    if (place.id === this.current?.id && place.part === this.current.part) history.replaceState(place, '');
    else history.pushState(place, '');
    this.current = place;
  }

  /** Call this when the history has moved to another entry. */
  follow(): void {
    this.current = history.state;
  }
}

export const places = new Places();
