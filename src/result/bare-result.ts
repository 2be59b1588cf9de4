/** Builds a result from imported scores, with no model or data behind them. */
import { version } from '../../package.json';
import type { FileStamp } from '../data/files';
import { ENGINE_SEMANTICS } from '../requests/engine';
import type { Decision } from './reading';
import { RESULT_FORMAT, type CellResponses, type Result } from './result';
import type { TaskItems, TaskProvenance } from '../tasks/record';
import { emptyStudy } from '../study/edit';
import { IMPORTED, IMPORTED_LOWER, type Stage } from '../study/study';

export interface ImportedTask extends Partial<
  Pick<TaskProvenance, 'scorer' | 'setups' | 'errors' | 'plain' | 'shots' | 'isPart'>
> {
  name: string;
  isPerplexity: boolean;
  isLowerBetter?: boolean;
  /** By stage. */
  totals: (number | null)[];
  items?: TaskItems & { responses: CellResponses[] };
}

export interface Imported {
  title?: string;
  stages: (Stage & { files: FileStamp[] })[];
  tasks: ImportedTask[];
  /** How the files were read. */
  reading: string[];
  decisions?: Decision[];
  notices: string[];
}

export function bareResult({ title, stages, tasks, reading, decisions, notices }: Imported): Result {
  const study = {
    ...emptyStudy(),
    title,
    stages: stages.map(({ name, after, learned, outputs }) => ({ name, after, learned, outputs })),
    tasks: tasks.map(({ name, isPerplexity, isLowerBetter }) => ({
      name,
      benchmark: isPerplexity ? 'perplexity' : isLowerBetter ? IMPORTED_LOWER : IMPORTED,
    })),
  };
  return {
    format: RESULT_FORMAT,
    savedAt: new Date().toISOString(),
    study,
    provenance: {
      versions: { ebbline: version, engineSemantics: ENGINE_SEMANTICS },
      precision: study.precision,
      stages: stages.map(({ files }) => ({
        sources: files.map((file) => ({ reference: file.name, files: [file] })),
        isImported: true,
        substitutions: [],
        devices: [],
        seconds: { loading: 0, tasks: tasks.map(() => 0) },
      })),
      tasks: tasks.map(({ scorer, setups, errors, plain, isPart, shots = 0, items }) => ({
        data: { name: '', size: 0, sha256: '', rows: items?.items.length ?? 0 },
        shots,
        defaultShots: shots,
        scorer,
        setups,
        errors,
        plain,
        isPart,
      })),
      notices,
      reading,
      decisions,
    },
    tasks: tasks.map(({ items }) => ({ preambles: items?.preambles ?? [], items: items?.items ?? [] })),
    totals: stages.map((_, stage) => tasks.map(({ totals }) => totals[stage] ?? null)),
    responses: stages.map((_, stage) => tasks.map(({ items }) => items?.responses[stage] ?? [])),
  };
}
