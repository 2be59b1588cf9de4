import { messageOf } from '../../common/errors';

/** The faults and notices at the top of the page. */
export const messages = $state({ texts: [] as string[] });

/** Does the work, and shows its error if it throws one. */
export async function attempt(work: () => Promise<unknown>): Promise<void> {
  messages.texts = [];
  await work().catch((error: unknown) => (messages.texts = [messageOf(error)]));
}
