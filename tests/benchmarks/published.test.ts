/** The benchmarks' real files, read where they lie. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scoreItem, scoreText } from '../../src/scoring/scores';
import { describeWith } from '../support/needs';
import { REFERENCE, SHARED } from '../support/paths';
import { portable, readJson } from '../support/studies';
import { prepared } from '../support/tasks';

const pathOf = (name: string) => join(SHARED, 'data/text/benchmarks', name);
const linesOf = (path: string) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

describeWith(['shared'], 'published files', () => {
  test.each([
    ['exams', 'bg', 'exams/bg_dev.jsonl', 365],
    ['exams', 'bg', 'exams/bg_train.jsonl', 1100],
    ['gsm8k', 'en', 'gsm8k/en_train.jsonl', 7473],
    ['gsm8k', 'de', 'mgsm/mgsm_de.tsv', 250],
    ['mmlu', 'en', 'mmlu/en_econometrics_test.jsonl', 114],
    ['mmlu', 'de', 'mmlu/de_okapi_dev.json', undefined],
    ['mmlu', 'de', 'mmlu/de_okapi_val.json', undefined],
    ['winogrande', 'en', 'winogrande/en_validation.jsonl', 1267],
    ['xnli', 'en', 'xnli/dev-en.tsv', 300],
    ['xnli', 'de', 'xnli/dev-de.tsv', 300],
    ['xnli', 'bg', 'xnli/dev-bg.tsv', 300],
  ])('%s in %s reads every row of %s', async (benchmark, language, name, rows) => {
    const { items } = await prepared({ benchmark, language, data: pathOf(name) });
    expect(items).toHaveLength(rows ?? readJson(pathOf(name)).length);
  });

  test('German EXAMS leaves out its two rows with no key, and says so', async () => {
    const { items, provenance } = await prepared({
      benchmark: 'exams',
      language: 'de',
      data: pathOf('exams/de_test.jsonl'),
    });
    expect([items.length, provenance.data.rows]).toEqual([575, 577]);
    expect(provenance.notices).toEqual([expect.stringMatching(/leaves out 2 rows .* line \d+: its key is "@"/)]);
  });

  test('WinoGrande makes the requests that another evaluator logged', async () => {
    const { items } = await prepared({ benchmark: 'winogrande', data: pathOf('winogrande/en_validation.jsonl') });
    const made = items
      .slice(0, 100)
      .flatMap(({ requests }) =>
        requests.map(({ context, continuations }) => ({ context, continuation: continuations[0] })),
      );
    expect(made).toEqual(linesOf(pathOf('winogrande/en_requests_0shot.jsonl')).map(({ request }) => request));
  });

  test("GSM8K in the harness's order has the prompts and scores of a real run", async () => {
    const task = {
      benchmark: 'gsm8k',
      data: pathOf('gsm8k/en_test.jsonl'),
      shotData: pathOf('gsm8k/en_train.jsonl'),
      shots: 5,
    };
    const { items } = await prepared(task, { shotOrder: 'harness' });
    const log = join(SHARED, 'data/text/lm-eval/v0.4-gsm8k-small/samples_gsm8k_2025-04-30T18-24-41.082644.jsonl');
    const samples = linesOf(log).filter(({ filter }) => filter === 'strict-match');
    expect(samples).not.toEqual([]);
    for (const { doc_id, arguments: given, resps, exact_match } of samples) {
      expect(items[doc_id].requests[0].context).toBe(given.gen_args_0.arg_0);
      expect(scoreText(items[doc_id].target, resps[0][0]).score).toBe(100 * exact_match);
    }
  });

  test('as in the Bulgarian fork, a GSM8K item that draws itself has seven shots', async () => {
    const { items } = await prepared(
      { benchmark: 'gsm8k', language: 'bg', data: pathOf('gsm8k/en_test.jsonl') },
      { shotOrder: 'harness' },
    );
    const short = items.filter(({ requests }) => requests[0].context.split('Въпрос:').length - 2 === 7);
    expect(short.map(({ id }) => Number(id))).toEqual([37, 130, 369, 842, 978, 1041, 1243]);
  });

  test("the reference run's responses get the reference run's scores", async () => {
    const { tasks } = portable(join(REFERENCE, 'benchmarks.study.json'));
    const [expected] = readJson(join(REFERENCE, 'benchmarks.expected.json')).items;
    for (const [index, task] of tasks.slice(0, -1).entries()) {
      const scores = (await prepared(task)).items.map(({ target }, item) => {
        const { text, logLikelihoods } = expected[index][item];
        return target.kind === 'text'
          ? scoreText(target, text)
          : scoreItem(
              target,
              logLikelihoods.map((value) => [value]),
            );
      });
      expect(scores.map(({ score }) => score)).toEqual(expected[index].map(({ score }) => score));
    }
  });
});
