/** The `trainer_state.json` of transformers' Trainer, whose `log_history` has an entry for each evaluation. */
import { InputError } from '../../common/errors';
import { fieldOf, numberIn } from '../../common/spelling';
import { isSetting } from '../names';
import { fieldsIn } from './logged-scores';
import { jsonIn, type Reader } from './reader';

export const trainerState: Reader = {
  kind: 'table',
  recognises: ({ json }) => /^\{[^]*"log_history"\s*:/i.test(json),
  async read(file) {
    const history = [fieldOf(await jsonIn(file), 'log_history')].flat().map(fieldsIn);
    const measured = history.flatMap((entry) =>
      Object.keys(entry)
        .filter((key) => key.startsWith('eval_'))
        .map((task) => ({ stage: String(numberIn(entry.step)), task, value: numberIn(entry[task]) ?? null })),
    );
    const records = measured.filter(({ task }) => !isSetting(task));
    const leftOut = [...new Set(measured.map(({ task }) => task))].filter(isSetting);
    const name = file.label;
    if (records.some(({ value }) => value !== null)) return { tables: [{ name, records, heading: 'step', leftOut }] };
    throw new InputError(`${name}: it logs no evaluation. To score its checkpoints, give its folder to "ebbline run".`);
  },
};
