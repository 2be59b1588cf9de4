import { closest, distance } from 'fastest-levenshtein';

/** What the page can offer on the spot, beside the message. */
export interface Remedy {
  /** A model that could not be opened, so that another may stand in. */
  model?: string;
  /** The adapter folder, given as a stage's `model`, that named that model as its base. */
  adapter?: string;
  /** A task whose Hub source could not be read, so that a file may stand in. */
  task?: string;
  /** It is that task's shots that are wanted, not its items. */
  isForShots?: boolean;
  /** A task whose images were not found, so that their folder may be chosen. */
  imagesOf?: string;
  /** The Hub refused, and a token might open it. */
  mayNeedToken?: boolean;
  /** A checkpoint is cut off, half written or diverged. The run can go on with the other stages. */
  isDamaged?: boolean;
}

/** A fault that the user can mend. Its message names the place, the cause and the mend, and is shown as it is. */
export class InputError extends Error {
  override name = 'InputError';

  constructor(
    message: string,
    readonly remedy: Remedy = {},
  ) {
    super(message);
  }
}

/** Goes by name, since an error that crossed a worker's boundary has lost its class. */
export function isInputError(error: unknown): error is InputError {
  return error instanceof Error && error.name === 'InputError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The mend for a name that is not one of `known`: the nearest of them, or else all. */
export function suggest(given: string, known: readonly string[]): string {
  const nearest = closest(given, known);
  const isNear = known.length > 0 && distance(given, nearest) <= Math.max(2, given.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(', ')}.`;
}

/** Runs `work`, and says where an input error of it lies. */
export async function located<T>(place: string, work: () => Promise<T>, remedy: Remedy = {}): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isInputError(error) ? new InputError(`${place}: ${error.message}`, { ...remedy, ...error.remedy }) : error;
  }
}
