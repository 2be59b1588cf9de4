/** The routes of an OpenAI-compatible server for one model, and the ways in which vLLM, llama.cpp and Ollama differ. */
import * as v from 'valibot';
import { isRecord } from '../common/exact-json';
import type { Chat } from '../requests/requests';
import type { Client } from './client';

export type Software = 'vLLM' | 'llama.cpp' | 'Ollama' | 'OpenAI-compatible';

/** A server has sampling defaults of its own, often from the model's files. vLLM and llama.cpp name the penalty differently. */
const GREEDY = {
  temperature: 0,
  top_p: 1,
  frequency_penalty: 0,
  presence_penalty: 0,
  repetition_penalty: 1,
  repeat_penalty: 1,
};

const text = v.nullish(v.string(), '');

const LogProbsSchema = v.nullish(
  v.object({
    /** The form of chat completions, which llama.cpp uses for plain ones too. */
    content: v.nullish(v.array(v.object({ top_logprobs: v.array(v.object({ logprob: v.nullable(v.number()) })) }))),
    tokens: v.nullish(v.array(v.string())),
    token_logprobs: v.nullish(v.array(v.nullable(v.number()))),
    top_logprobs: v.nullish(v.array(v.nullable(v.record(v.string(), v.number())))),
  }),
);

const ChoiceSchema = v.object({
  text,
  message: v.optional(
    v.object({
      content: text,
      reasoning_content: text,
      reasoning: text,
      tool_calls: v.nullish(v.array(v.object({ function: v.object({ name: v.string(), arguments: v.string() }) })), []),
    }),
  ),
  finish_reason: text,
  logprobs: LogProbsSchema,
});

const CompletionSchema = v.object({
  choices: v.tuple([ChoiceSchema]),
  usage: v.nullish(v.object({ prompt_tokens: v.optional(v.number()), completion_tokens: v.optional(v.number()) })),
});

const TokensSchema = v.object({ tokens: v.array(v.number()) });

export interface Completion {
  text: string;
  /** The thought, where the server has taken it out of the text. */
  reasoning: string;
  /** It ran into its limit of tokens. */
  isCut: boolean;
  tokens?: number;
  promptTokens?: number;
  logProbs: v.InferOutput<typeof LogProbsSchema>;
}

/** Trainers store a call's arguments as an object, and the API wants them as JSON text. */
function asApiCall(call: unknown, place: number): object {
  const given = isRecord(call) ? call : {};
  const { name, arguments: values = {} } = isRecord(given.function) ? given.function : given;
  const written = typeof values === 'string' ? values : JSON.stringify(values);
  return { id: given.id ?? `call${place}`.padEnd(9, '0'), type: 'function', function: { name, arguments: written } };
}

const asApiTool = (tool: unknown): unknown =>
  isRecord(tool) && 'function' in tool ? tool : { type: 'function', function: tool };

export class Api {
  constructor(
    readonly client: Client,
    readonly model: string,
    readonly software: Software,
  ) {}

  complete(prompt: string | number[], maxTokens: number, more: object = {}): Promise<Completion> {
    return this.completion('completions', { prompt, max_tokens: maxTokens, ...more });
  }

  /** `image` is a data URL. It goes before the text of the last message. */
  chat(chat: Chat, maxTokens: number, image?: string, more: object = {}): Promise<Completion> {
    return this.completion('chat/completions', {
      ...this.conversation(chat, image),
      max_tokens: maxTokens,
      // vLLM then still shows the tools to the model, and needs no parser for their calls.
      ...(chat.tools && this.software === 'vLLM' && { tool_choice: 'none' }),
      // Ollama passes nothing on to the template, and has a switch of its own.
      ...(chat.enableThinking === false && this.software === 'Ollama' && { reasoning_effort: 'none' }),
      ...more,
    });
  }

  /** Each server reads its own two fields, and ignores the others. */
  async tokenize(prompt: string, addsSpecial = false): Promise<number[]> {
    const body = { prompt, add_special_tokens: addsSpecial, content: prompt, add_special: addsSpecial };
    return (await this.client.ask('/tokenize', TokensSchema, { model: this.model, ...body })).tokens;
  }

  /** The text that the server's chat template makes. With `isWhole`, the last message is the reply. */
  async render(chat: Chat, isWhole = false): Promise<string> {
    const { client, model } = this;
    const body = { model, ...this.conversation(chat), add_generation_prompt: !isWhole };
    const PromptSchema = v.object({ prompt: v.string() });
    if (this.software === 'llama.cpp') return (await client.ask('/apply-template', PromptSchema, body)).prompt;
    const { tokens } = await client.ask('/tokenize', TokensSchema, body);
    return (await client.ask('/detokenize', PromptSchema, { model, tokens })).prompt;
  }

  private conversation({ messages, tools, enableThinking }: Chat, image?: string): object {
    const sent = messages.map(({ tool_calls: calls, ...message }, place) => ({
      ...message,
      ...(Array.isArray(calls) && { tool_calls: calls.map(asApiCall) }),
      ...(image &&
        place === messages.length - 1 && {
          content: [
            { type: 'image_url', image_url: { url: image } },
            { type: 'text', text: message.content },
          ],
        }),
    }));
    return {
      messages: sent,
      tools: tools?.map(asApiTool),
      ...(enableThinking !== undefined && { chat_template_kwargs: { enable_thinking: enableThinking } }),
    };
  }

  private async completion(path: string, body: object): Promise<Completion> {
    const { choices, usage } = await this.client.ask(path, CompletionSchema, { model: this.model, ...GREEDY, ...body });
    const [{ text, message, finish_reason: ending, logprobs }] = choices;
    // A call that the server has parsed is written back as JSON, which is what the scorers read.
    const calls = (message?.tool_calls ?? []).map(
      ({ function: call }) => `{"name": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}`,
    );
    return {
      text: [message?.content ?? text, ...calls].filter(Boolean).join('\n'),
      reasoning: message?.reasoning_content || message?.reasoning || '',
      isCut: ending === 'length',
      tokens: usage?.completion_tokens,
      promptTokens: usage?.prompt_tokens,
      logProbs: logprobs,
    };
  }
}
