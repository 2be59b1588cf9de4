export interface TableRow {
  /** Such as "line 14". */
  place: string;
  /** By `columnName`. */
  cells: ReadonlyMap<string, unknown>;
}

/** Rows that are read as they are asked for. */
export interface Table {
  length: number;
  rows(positions: readonly number[]): Promise<TableRow[]>;
}

export type Layouts = readonly (readonly string[])[];

export function columnName(header: string): string {
  return header.trim().toLowerCase();
}

export function fitsLayout(headers: readonly string[], layouts: Layouts): boolean {
  const columns = new Set(headers.map(columnName));
  return layouts.some((layout) => layout.every((column) => columns.has(columnName(column))));
}
