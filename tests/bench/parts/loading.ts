/** What loading an adapter or a merge takes within a real run, on random models of Qwen2.5-0.5B's shape. */
import { join } from 'node:path';
import { placesAmong } from '../contenders';
import { megabytes, threeDigits } from '../figures';
import { prepared } from '../prepared';
import { shortTask } from '../snapshot';
import { step } from '../steps';
import { note, record } from '../targets';

/** The first stage pays for starting the device, so that the base's time is that of a load and nothing else. */
export async function loadingStudy() {
  const folder = await prepared('large');
  const [base, other] = [join(folder, 'base'), join(folder, 'other')];
  const stages = [
    { name: 'other', model: other },
    { name: 'base', model: base },
    ...['lora-1', 'lora-2'].map((name) => ({ name, model: base, adapters: [join(folder, name)] })),
    { name: 'slerp', merge: { method: 'slerp', of: ['base', 'other'] } },
  ];
  return { stages, tasks: [shortTask()] };
}

export async function loadingBench(contenders: string[], rounds: number) {
  const study = await loadingStudy();
  for (let round = 0; round < rounds; round++) {
    for (const [place, run] of placesAmong(contenders)) {
      await step(`loading, ${place}`, async () => {
        const own = await run(study);
        if (own.loading.includes(0)) throw new Error('A stage was not loaded.');
        const [, base, , adapter, slerp] = own.loading;
        for (const [row, seconds] of Object.entries({ adapter, slerp })) {
          record(row, place, seconds);
          record(row, `${place} baseline`, base);
        }
        const each = (values: number[]) => values.map(threeDigits).join(', ');
        note(
          `At 0.5B, ${place}: a first model, the base, two adapters of rank 16 and the merge load in ${each(own.loading)} s, ` +
            `and then score one sentence in ${each(own.seconds.flat())} s. The peak is ${megabytes([own])}.`,
        );
      });
    }
  }
}
