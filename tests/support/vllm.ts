/**
 * A server that answers as vLLM's source says, in entrypoints/openai/completion/serving.py, chat_completion/ and
 * serve/tokenize/. One of the tiny models computes its numbers.
 */
import { text as bodyOf } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { compileTemplate } from '../../src/benchmarks/chat-template';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { ModelSession } from '../../src/engine/session';
import { weightsOf } from '../../src/engine/weights/evaluator';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { checkpointAt, modelPath, tokenizerOf } from './models/checkpoints';
import { listen } from './web';

export const TEMPLATE =
  '{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}';

async function load(name: string) {
  const { blueprint, read } = await checkpointAt(modelPath(name));
  const operations = recordDecoder(modelOf(blueprint.config), blueprint.headModule);
  const plan = { operations, precision: 'f32', weights: weightsOf(blueprint, read) };
  return { session: await ModelSession.open(await nodeRuntime('native'), plan), tokenizer: await tokenizerOf(name) };
}

const loaded = new Map<string, ReturnType<typeof load>>();
let queue: Promise<unknown> = Promise.resolve();

async function only(passes) {
  let values: number[];
  for await (const { completed } of passes) for (const [, own] of completed) values = own;
  return values;
}

const fault = (code: number, message: string) => ({ error: { message, type: 'BadRequestError', param: null, code } });

interface Settings {
  /** The tiny model behind each name. */
  models: Record<string, string>;
  template?: string;
  key?: string;
  /** The longest prompt, in tokens. */
  context?: number;
  /** What the model writes in place of its own reply. */
  script?: (body) => string | undefined;
  /** These count as special tokens too. */
  marks?: string[];
  /** The `owned_by` of each name. */
  owners?: Record<string, string>;
  /** May change an answer on its way, or give another. One with `error` has that error's code as its status. */
  change?: (answer, body, path: string) => object | void;
}

/** `settings` may be changed while it runs. */
export async function mockVllm(settings: Settings) {
  const requests: { path: string; body; authorization?: string }[] = [];
  const busy = { now: 0, most: 0 };

  async function answer(path: string, body) {
    const { models, template, context = Infinity } = settings;
    if (path === '/v1/models')
      return {
        object: 'list',
        data: Object.keys(models).map((id) => ({
          id,
          owned_by: settings.owners?.[id] ?? 'vllm',
          root: id,
          parent: null,
        })),
      };
    const name = models[body.model];
    if (!name) return fault(404, `The model \`${body.model}\` does not exist.`);
    const { session, tokenizer } = await (loaded.get(name) ?? loaded.set(name, load(name)).get(name));
    if (path === '/detokenize') return { prompt: tokenizer.decode(body.tokens) };
    if (body.messages && !template) return fault(400, 'There is no default chat template.');

    const { messages, add_generation_prompt = true, add_special_tokens: addsSpecial = !messages } = body;
    const asText = ({ content, ...rest }) => ({ ...rest, content: content.at?.(-1)?.text ?? content });
    const variables = { add_generation_prompt, ...body.chat_template_kwargs };
    const given = messages
      ? compileTemplate({ source: template, specialTokens: {} })(messages.map(asText), variables)
      : body.prompt;
    const prompt = Array.isArray(given)
      ? given
      : [...(addsSpecial ? tokenizer.leading : []), ...tokenizer.encode(given)];
    if (path === '/tokenize') return { count: prompt.length, max_model_len: 4096, tokens: prompt, token_strs: null };
    if (prompt.length > context) return fault(400, `The prompt is longer than ${context} tokens.`);

    // The tiny models' context is short, and a test that asks for more gives the reply itself.
    const maxTokens = Math.min(body.max_tokens ?? 16, 16);
    const hasEnded = (tokens) => tokenizer.eosIds.includes(tokens.at(-1));
    const isFinished = (tokens) => tokens.length === maxTokens || hasEnded(tokens);
    const script = settings.script?.(body);
    const made =
      body.allowed_token_ids?.slice(0, 1) ??
      (script === undefined
        ? await only(session.generate([{ prompt, maxTokens, isFinished }]))
        : [...tokenizer.encode(script), tokenizer.eosIds[0]].slice(0, body.max_tokens));
    // As in v1/engine/detokenizer.py, the token that ends a reply is never shown.
    const skipSpecial = body.skip_special_tokens ?? true;
    const decoded = tokenizer.decode(hasEnded(made) ? made.slice(0, -1) : made, { skipSpecial });
    const whole = (skipSpecial ? (settings.marks ?? []) : []).reduce(
      (kept, mark) => kept.replaceAll(mark, ''),
      decoded,
    );
    const text = (body.stop ?? []).reduce((kept, stop) => kept.split(stop)[0], whole);
    const all = [...prompt, ...made];
    const scores = body.logprobs ? [null, ...(await only(session.score([{ tokens: all, firstScored: 1 }])))] : [];
    const shown = scores.map((logprob, at) => ({ token: tokenizer.decode([all[at]]), logprob }));
    const listed = shown.slice(body.echo ? 0 : prompt.length);
    const logprobs = messages
      ? { content: listed.map((one) => ({ ...one, top_logprobs: [one] })) }
      : {
          tokens: listed.map(({ token }) => token),
          token_logprobs: listed.map(({ logprob }) => logprob),
          top_logprobs: listed.map(({ token, logprob }) => (logprob === null ? null : { [token]: logprob })),
        };
    const choice = {
      ...(messages ? { message: { role: 'assistant', content: text, reasoning: null, tool_calls: [] } } : { text }),
      logprobs: body.logprobs ? logprobs : null,
      finish_reason: hasEnded(made) || text !== whole ? 'stop' : 'length',
    };
    return { choices: [choice], usage: { prompt_tokens: prompt.length, completion_tokens: made.length } };
  }

  const server = await listen(async (request, response) => {
    const [path, { authorization }] = [request.url!, request.headers];
    response.setHeader('access-control-allow-origin', '*');
    if (request.method === 'OPTIONS')
      return response.writeHead(200, { 'access-control-allow-headers': 'authorization, content-type' }).end();
    const body = JSON.parse((await bodyOf(request)) || '{}');
    requests.push({ path, body, authorization });
    if (settings.key && path.startsWith('/v1') && authorization !== `Bearer ${settings.key}`)
      return response.writeHead(401).end('{"error":"Unauthorized"}');
    busy.most = Math.max(busy.most, ++busy.now);
    await new Promise((resolve) => setTimeout(resolve));
    const own = await (queue = queue.then(() => answer(path, body)).catch((error) => fault(500, error.stack)));
    busy.now--;
    const sent = settings.change?.(own, body, path) ?? own;
    response.writeHead(sent.error?.code ?? 200, { 'retry-after': 0 }).end(JSON.stringify(sent));
  });
  onTestFinished(() => server.close());
  const endpoint = `${server.url}/v1`;
  const stages = Object.keys(settings.models).map((model) => ({ name: model, endpoint, model }));
  return { endpoint, stages, settings, requests, mostAtOnce: () => busy.most };
}
