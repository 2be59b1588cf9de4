/** The files that a result can be written as. The page and the command line offer the same. */
import type { Report } from '../report';
import type { Result } from '../../result/result';
import { cellsCsv, itemsCsv, matrixCsv } from './csv';
import { latexTables } from './latex';
import { methodsOf } from './methods';
import { markdownTables } from './tables';

export const TEXT_EXPORTS = {
  'result.json': (result) => JSON.stringify(result),
  'matrix.csv': (_, report) => matrixCsv(report),
  'cells.csv': (_, report) => cellsCsv(report),
  'items.csv': (result) => itemsCsv(result),
  'table.md': (_, report) => markdownTables(report),
  'table.tex': (_, report) => latexTables(report),
  'methods.txt': (result, report) => `${methodsOf(result, report)}\n`,
} satisfies Record<string, (result: Result, report: Report) => string>;

export type TextExport = keyof typeof TEXT_EXPORTS;
