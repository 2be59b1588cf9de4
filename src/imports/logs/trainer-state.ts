/** The `trainer_state.json` of transformers' Trainer, whose `log_history` has an entry for each evaluation. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import type { Table } from '../../result/reading';
import { numberIn, withLowerKeys } from '../../common/spelling';
import { isSetting } from '../names';

const Entry = v.pipe(v.unknown(), v.transform(withLowerKeys), v.record(v.string(), v.unknown()));
const StateSchema = v.object({ log_history: v.array(Entry) });

export function trainerTable(value: unknown, label: string): Table {
  const parsed = v.safeParse(StateSchema, withLowerKeys(value));
  const measured = (parsed.success ? parsed.output.log_history : []).flatMap((entry) =>
    Object.entries(entry)
      .filter(([key]) => key.startsWith('eval_'))
      .map(([task, score]) => ({ stage: String(numberIn(entry.step)), task, value: numberIn(score) ?? null })),
  );
  const records = measured.filter(({ task }) => !isSetting(task));
  if (!records.some(({ value }) => value !== null)) {
    throw new InputError(
      `${label}: it logs no evaluation. To score its checkpoints, give its folder to "ebbline run".`,
    );
  }
  return {
    name: label,
    records,
    heading: 'step',
    leftOut: [...new Set(measured.map(({ task }) => task))].filter(isSetting),
  };
}
