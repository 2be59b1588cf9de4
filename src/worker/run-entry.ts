/** Chooses the stored result that a run writes to. A run replaces a result only if it holds all that result's work. */
import { shortHash } from '../common/hash';
import type { Result } from '../result/result';
import { isSame } from '../common/same';
import type { Archive } from './archive';

type Responses = Result['responses'];

/** The items hold each prompt, each target and the hash of each image. */
const questionsOf = ({ study, provenance, tasks }: Result): unknown[] => [
  provenance.versions.engineSemantics,
  study,
  provenance.tasks.map(({ data, shotData }) => [data.sha256, shotData?.sha256]),
  tasks.map(({ preambles, items, otherPrompts }) => [preambles, items, otherPrompts]),
];

/** A hash of everything that decides the responses. */
function contentId(result: Result): Promise<string> {
  return shortHash([questionsOf(result), result.provenance.stages.map(({ fingerprint }) => fingerprint)]);
}

/** A failure is no finished work, so any response may replace it. */
function holdsResponses(newer: Responses | undefined, older: Responses = []): boolean {
  return older.every((row, stage) =>
    row.every((cell, task) =>
      cell.every((answered, item) => {
        const now = newer?.[stage]?.[task]?.[item];
        return answered === null || (answered[0]?.kind === 'failure' ? !!now : isSame(answered, now));
      }),
    ),
  );
}

function holdsAllOf(newer: Result, older: Result): boolean {
  return (
    isSame(questionsOf(newer), questionsOf(older)) &&
    older.provenance.stages.every(
      ({ fingerprint }, stage) => !fingerprint || fingerprint === newer.provenance.stages[stage]!.fingerprint,
    ) &&
    holdsResponses(newer.responses, older.responses) &&
    holdsResponses(newer.control?.responses, older.control?.responses) &&
    (older.vectors ?? []).every(
      (own, task) => !own || isSame({ ...newer.vectors?.[task], ...own }, newer.vectors?.[task]),
    )
  );
}

export class RunEntry {
  /** The id that this run last wrote to. */
  private own?: string;
  private readonly stored = new Map<string, Promise<Result | undefined>>();

  /** `continued` is the id of the result that the study under edit came from. */
  constructor(
    private readonly archive: Archive,
    private readonly continued?: string,
  ) {}

  /** The stored result of the same content, with any corrections that the user has made since. */
  async earlier(result: Result): Promise<{ id: string; result: Result } | undefined> {
    const id = await contentId(result);
    const found = await this.read(id);
    return found && { id, result: found };
  }

  /**
   * The id can change between saves. Weights at a URL have no hash until they are downloaded, and responses that were
   * deleted from the cache are known to match a stored result only once they are computed again.
   */
  async idFor(result: Result): Promise<string> {
    const [{ continued, own }, base] = [this, await contentId(result)];
    for (const id of continued ? [base, continued] : []) {
      const older = id === own ? undefined : await this.read(id);
      if (older ? holdsAllOf(result, older) : id === own && id === continued) return id;
    }
    for (let number = 1; ; number++) {
      const id = number === 1 ? base : `${base}_${number}`;
      const older = id === own ? undefined : await this.read(id);
      if (!older || holdsAllOf(result, older)) return id;
    }
  }

  /** Deletes what the run saved under another id, since this result includes it. */
  async wroteTo(id: string): Promise<void> {
    const before = this.own;
    this.own = id;
    this.stored.delete(id);
    if (before !== undefined && before !== id) await this.archive.forget(before);
  }

  /** A result that cannot be read is lost already, so it counts as absent. */
  read(id: string): Promise<Result | undefined> {
    const stored = this.stored.get(id) ?? this.archive.read(id).catch(() => undefined);
    this.stored.set(id, stored);
    return stored;
  }
}
