/** A file with one model's totals. Its keys may be in any order, so only the whole file tells which tool wrote it. */
import { InputError } from '../../common/errors';
import { isRecord } from '../../common/exact-json';
import { harnessLog } from './harness-results';
import { lightevalLog } from './lighteval';
import { fieldsIn, type Fields } from './logged-scores';
import { jsonIn, type Reader } from './reader';

export const resultsFile: Reader = {
  kind: 'results',
  // In a file with sorted keys, "results" lies past the opening.
  recognises: ({ json, label }) =>
    /^\{[^]*"(results|config_general)"\s*:\s*\{/i.test(json) ||
    (/results[^\\/]*\.json$/i.test(label) && /^\{[^]*"(config|versions|n-shot)"/i.test(json)),
  async read(file) {
    const whole = fieldsIn(await jsonIn(file));
    const [tool, logOf] = whole.config_general ? ['lighteval', lightevalLog] : ['the harness', harnessLog];
    if (isRecord(whole.results) && Object.values(whole.results).every(isRecord))
      return { log: logOf(whole, Object.entries(whole.results as Record<string, Fields>)) };
    throw new InputError(`${file.label}: its "results" are not ${tool}'s. Give the results file as it was written.`);
  },
};
