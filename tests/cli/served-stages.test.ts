import { expect, test } from 'vitest';
import { ebbline } from '../support/command';
import { scratch } from '../support/paths';
import { write } from '../support/studies';
import { mockVllm, TEMPLATE } from '../support/vllm';

test('a run says where its prompts go, and takes its key from the environment and its thinking from flags', async () => {
  const key = 'sk-verySecret';
  const { endpoint, stages, requests } = await mockVllm({ models: { base: 'sharded-f16' }, template: TEMPLATE, key });
  const data = write('rows.jsonl', { question: 'Say red.', answer: 'red' });
  const study = write('study.json', { stages, tasks: [{ name: 'colours', benchmark: 'question_answer', data }] });
  const run = (...flags: string[]) =>
    ebbline(['run', study, '--cache', scratch(), ...flags], { EBBLINE_KEYS: `${endpoint}=${key}` });

  const { code, stdout, stderr } = await run('--enable-thinking', '--thought-tokens', '9', '--json');
  expect([code, stderr]).toEqual([0, expect.stringContaining(`Prompts go to ${endpoint}, on this machine.`)]);
  expect(stdout + stderr).not.toContain(key);
  const { body } = requests.find(({ body }) => body.messages?.[0].content === 'Say red.');
  expect(body).toMatchObject({ temperature: 0, chat_template_kwargs: { enable_thinking: true } });
  expect((await run('--budget', '1m')).stderr).toContain('The speed of a server is not known');
});
