/** The names that trainers give to the folders that they save. */

const BY_STEP =
  /^(?:(?:checkpoint|ckpt)[-_]?)?(?:epoch[-_=]?\d+[-_])?(?:checkpoint|ckpt|(?:global[-_]?)?steps?|iter)[-_=]?(\d+)$/i;
const BY_EPOCH = /^(?:(?:checkpoint|ckpt)[-_]?)?epoch[-_=]?(\d+)$/i;
const FINAL = /^(?:final(?:[-_](?:model|checkpoint|adapter))?|(?:model|checkpoint|adapter)[-_]final)$/i;

interface SnapshotNumber {
  unit: 'step' | 'epoch';
  number: number;
}

/** How far training had come, where the name says so. */
export function snapshotNumber(name: string): SnapshotNumber | undefined {
  const [step, epoch] = [BY_STEP.exec(name)?.[1], BY_EPOCH.exec(name)?.[1]];
  if (step !== undefined) return { unit: 'step', number: Number(step) };
  return epoch === undefined ? undefined : { unit: 'epoch', number: Number(epoch) };
}

export const isFinalName = (name: string): boolean => FINAL.test(name);

/** Whether a trainer saves a model under this name, on the way or at the end. */
export const isSnapshotName = (name: string): boolean => isFinalName(name) || snapshotNumber(name) !== undefined;
