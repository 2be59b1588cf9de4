/** Which stored result a run writes to. It takes another's place only when it holds all that the other holds. */
import { shortHash } from '../common/hash';
import type { Result } from '../result/result';
import { isSame } from '../common/same';
import type { Database } from '../store/database';
import { findResult, forgetResult } from './archive';

type Responses = Result['responses'];

/** The items hold each prompt, each target and the hash of each image. */
const questionsOf = ({ study, provenance, tasks }: Result): unknown[] => [
  provenance.versions.engineSemantics,
  study,
  provenance.tasks.map(({ data, shotData }) => [data.sha256, shotData?.sha256]),
  tasks.map(({ preambles, items, otherPrompts }) => [preambles, items, otherPrompts]),
];

/** It covers all content that decides the responses. */
function contentId(result: Result): Promise<string> {
  return shortHash([questionsOf(result), result.provenance.stages.map(({ fingerprint }) => fingerprint)]);
}

/** A failure is no work, and gives way to an answer. */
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

export function holdsAllOf(newer: Result, older: Result): boolean {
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
  /** Where this run has written. */
  private own?: string;
  private readonly stored = new Map<string, Promise<Result | undefined>>();

  /** `continued` is the result whose study the run has. */
  constructor(
    private readonly database: Database,
    private readonly continued?: string,
  ) {}

  /** The entry of the same content, as the user may have corrected it since. */
  async earlier(result: Result): Promise<{ id: string; result: Result } | undefined> {
    const id = await contentId(result);
    const found = await this.read(id);
    return found && { id, result: found };
  }

  /**
   * Asked at each save, since weights at a URL have no hash until they are downloaded, and responses that were freed
   * are known to be the stored ones only once they are computed again.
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

  /** The run's earlier entry is then only a part of this one. */
  async wroteTo(id: string): Promise<void> {
    const before = this.own;
    this.own = id;
    this.stored.delete(id);
    if (before !== undefined && before !== id) await forgetResult(this.database, before);
  }

  /** The result that the run goes on from, whose notices still hold. */
  async predecessor(result: Result): Promise<Result | undefined> {
    return this.read(await this.idFor(result));
  }

  /** One that cannot be read is lost already. */
  private read(id: string): Promise<Result | undefined> {
    if (!this.stored.has(id))
      this.stored.set(
        id,
        findResult(this.database, id).catch(() => undefined),
      );
    return this.stored.get(id)!;
  }
}
