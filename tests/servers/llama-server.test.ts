/** llama.cpp's real server, with tiny models. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { serverAccess } from '../../src/cli/server-access';
import { llamaServer } from '../support/llama-server';
import { describeWith } from '../support/needs';
import { FIXTURES, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyStudy, write } from '../support/studies';
import { TEMPLATE } from '../support/vllm';

const KEY = 'sk-verySecret';
const data = write(
  'rows.jsonl',
  ['red', 'blue', 'green'].map((answer) => JSON.stringify({ question: `Say ${answer}.`, answer })).join('\n'),
);
const task = { name: 'colours', benchmark: 'question_answer', data, maxTokens: 4 };
const inChat = ['--chat-template-file', write('template.jinja', TEMPLATE)];

async function serve(file: string, args: string[] = [], port?: string) {
  // Random weights write broken UTF-8, for which the server gives an error in place of the reply.
  const common = ['--alias', 'tuned', '--api-key', KEY, '--threads', '1', '--grammar', 'root ::= [a-z ]{40}'];
  const server = await llamaServer(join(FIXTURES, 'gguf', file), [...common, ...args], port);
  onTestFinished(async () => void (await server.close()));
  const { endpoint } = server;
  const stages = [{ name: 'tuned', endpoint, model: 'tuned' }];
  const accessTo = serverAccess({ keys: { [endpoint]: KEY } });
  return { ...server, run: (study: object, cache?: string) => ranHere({ stages, ...study }, { accessTo }, cache) };
}

describeWith(['llama'], 'llama-server', () => {
  test('its responses are stored, and not used once it has other weights under the same name', async () => {
    const [study, cache] = [{ tasks: [task] }, scratch()];
    const leftAt = async (file: string, port?: string) => {
      const server = await serve(file, inChat, port);
      const { plan, isComplete, gaps, result } = await server.run(study, cache);
      expect([isComplete, gaps, result.provenance.tasks[0].isChat]).toEqual([true, [], true]);
      expect((await server.run(study, cache)).plan.stages[0].itemsLeft).toBe(0);
      await server.close();
      return [plan.stages[0].itemsLeft, server.port] as const;
    };
    const [first, port] = await leftAt('llama.gguf');
    expect([first, (await leftAt('llama.gguf', port))[0], (await leftAt('mistral.gguf', port))[0]]).toEqual([3, 0, 3]);
  });

  test('it echoes no prompt, so the tasks that need likelihoods are named before the run', async () => {
    const { run } = await serve('llama.gguf');
    await expect(run({ tasks: [task, ...tinyStudy().tasks] })).rejects.toThrow(
      `does not return a prompt's log-probabilities, so it cannot run "quiz", "quiz-shots" and "passages".`,
    );
    // The model has no template of its own, so it gets the suite's plain form.
    const { study, warnings } = await run({
      tasks: [{ name: 'everyday', benchmark: 'everyday', limit: 1, maxTokens: 2 }],
    });
    expect(study.tasks.map(({ name }) => name)).toEqual(['facts', 'arithmetic', 'reading', 'reasoning']);
    expect(warnings.join()).toContain('the everyday suite runs without drift');
  });

  test('a thought that its template opens gets the tokens for a thought', async () => {
    const { run } = await serve('llama.gguf', ['--chat-template-file', write('template.jinja', `${TEMPLATE}<think>`)]);
    const { gaps } = await run({ thoughtTokens: 6, tasks: [task] });
    expect(gaps).toEqual([expect.stringContaining('cut off before the answer in 3 items')]);
  });
});
