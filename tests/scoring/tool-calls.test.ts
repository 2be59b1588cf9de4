import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Template } from '@huggingface/jinja';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { passes } from '../../src/scoring/checks';
import { judge } from '../../src/scoring/own/judge';
import { callsIn, callsWithin } from '../../src/scoring/own/tool-calls';
import { describeWith } from '../support/needs';

const isRight = (reply: string, reference: unknown) => judge(reply, [JSON.stringify(reference)], 'en').isRight;

const ARGUMENTS = {
  city: 'Oslo, {N},a:b',
  zip: '0150',
  code: '12',
  days: 1.5,
  isHot: true,
  at: ['x', 1],
  by: { k: 'v' },
};
const weather = (changes = {}) => ({ name: 'get_weather', arguments: { ...ARGUMENTS, ...changes } });
const WRONG = [{ city: 'Oslo' }, { code: '13' }, { days: 2 }, { isHot: false }, { at: ['x'] }, { by: {} }, { more: 1 }];
const SPECIAL_TOKENS = /<\|[^>]*>|<\w+\|>|\[(TOOL_CALLS|ARGS)\]|<\/?function_calls>/g;

/** What a template writes for these calls, with its special tokens and without them. */
function written(name: string, calls: object[]) {
  const template = new Template(readFileSync(join(process.env.CHAT_TEMPLATES!, `${name}.jinja`), 'utf8'));
  const tool_calls = calls.map((call) => ({ id: 'abcdefghi', type: 'function', function: call }));
  const messages = [
    { role: 'user', content: 'Q' },
    { role: 'assistant', content: '', tool_calls },
  ];
  const whole = template.render({ messages, tools: null, bos_token: '', eos_token: '' });
  const reply = whole.split(/assistant(?:<\|end_header_id\|>)?\n|<\|turn>model\n|\[\/INST\]/).at(-1)!;
  const text = reply.replace(/<\|(im_end|eot_id)\|>\s*$/, '');
  return [text, text.replace(SPECIAL_TOKENS, '')];
}

describeWith(['templates'], 'real chat templates', () => {
  test.each([
    'qwen2_5',
    'qwen3_5_think',
    'qwen3_6',
    'qwen3_coder',
    'gemma4',
    'gemma4_v5',
    'lfm2_v2',
    'lfm2_2_5',
    'mistral_medium_3_5',
    'mistral_nemo',
    'olmo3_instruct_v2',
    'llama3_2',
  ])('a call as %s writes it', (name) => {
    const marks = (calls: object[], reference: unknown) => written(name, calls).map((text) => isRight(text, reference));
    expect(marks([weather()], weather())).toEqual([true, true]);
    for (const call of [...WRONG.map(weather), { ...weather(), name: 'other' }]) {
      expect(marks([call], weather())).toEqual([false, false]);
      expect(marks([weather()], call)).toEqual([false, false]);
    }
    const wanted = ['"name":"get_weather"', '"city":"tokyo"'];
    for (const city of ['Tokyo', 'Rome'])
      for (const text of written(name, [{ name: 'get_weather', arguments: { city } }]))
        expect([passes('json', wanted, { text }), passes('calls', [], { text })]).toEqual([city === 'Tokyo', true]);
    // Llama makes one call at a time.
    if (name === 'llama3_2') return;
    const both = [weather(), { name: 'now', arguments: {} }];
    expect([...marks(both, both), ...marks(both, weather())]).toEqual([true, true, false, false]);
  });
});

test.each([
  ['w{"n": 1}', true],
  ['w(n=1.0, unit=None)', true],
  ['w{"n": "1"}', false],
  ['call:w{n:<|"|>1<|"|>}', false],
  ['w(n=1) is the call.', false],
  ['[w(n=1)', false],
  ['w(1)', false],
  ['<function=w><parameter=n>1</parameter>', false],
  ['{"name": "w", "arguments": {"n": 1}, "more": 1}', false],
])('%s is right: %s', (reply, expected) => {
  expect(isRight(reply, { name: 'w', arguments: { n: 1 } })).toBe(expected);
});

test.each([
  '[w(n=1)]Checking.',
  'I will (now) look. <function=w><parameter=n>1</parameter></function>',
  'So:call:w{n:1}',
])('%s is right only by the lenient score', (reply) => {
  const marks = [1, 2].map((n) => judge(reply, [JSON.stringify({ name: 'w', arguments: { n } })], 'en'));
  expect(marks).toEqual([
    { isRight: false, isKnown: true },
    { isRight: false, isKnown: false },
  ]);
});

test('a key with null counts as absent, and a null in a list does not', () => {
  const replies = ['{"a": [null]}', '{"a": [null], "b": null}', '{"a": []}', '{"a": [null], "b": 0}'];
  expect(replies.map((reply) => isRight(reply, { a: [null], b: null }))).toEqual([true, true, false, false]);
});

test('any reply is read to an end', () => {
  const piece = fc.constantFrom(...'call:w w { } [ ] ( ) , : = " 1 <|"|> <function=w> <parameter=a>'.split(' '));
  fc.assert(
    fc.property(fc.array(piece), (pieces) =>
      [callsIn, callsWithin].every((read) => Array.isArray(read(pieces.join(''), [weather()]))),
    ),
  );
});
