import { closest, distance } from 'fastest-levenshtein';

/** What failed, so that the page can offer a control that mends it beside the message. */
export interface Remedy {
  /** A model that could not be opened, so that the user can give another. */
  model?: string;
  /** The adapter folder, given as a stage's `model`, that named that model as its base. */
  adapter?: string;
  /** That model is a quantized copy of this one. It is empty if nothing says of which. */
  copyOf?: string;
  /** The full-precision model to offer in place of an adapter's quantized base. */
  original?: string;
  /** A task whose Hub source could not be read, so that the user can give a file. */
  task?: string;
  /** The file is wanted for that task's few-shot examples, not for its items. */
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

/** Checks the name, since an error that crossed a worker's boundary has lost its class. */
export function isInputError(error: unknown): error is InputError {
  return error instanceof Error && error.name === 'InputError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Advice for a name that is not in `known`: it offers the nearest name, or lists them all when none is near. */
export function suggest(given: string, known: readonly string[]): string {
  const nearest = closest(given, known);
  const isNear = known.length > 0 && distance(given, nearest) <= Math.max(2, given.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(', ')}.`;
}

/** Runs `work`, and puts `place` before the message of any input error that it throws. */
export async function located<T>(place: string, work: () => Promise<T>, remedy: Remedy = {}): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isInputError(error) ? new InputError(`${place}: ${error.message}`, { ...remedy, ...error.remedy }) : error;
  }
}
