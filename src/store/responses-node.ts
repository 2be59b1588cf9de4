/** Responses in a folder: one file of JSON lines for each model, only ever appended to. */
import { existsSync } from 'node:fs';
import { appendFile, mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, messageOf } from '../errors';
import type { ResponseStore, StoredResponse } from './responses';

async function readResponses(path: string): Promise<Map<string, StoredResponse>> {
  const responses = new Map<string, StoredResponse>();
  if (!existsSync(path)) return responses;
  for await (const line of (await open(path)).readLines()) {
    try {
      if (line) responses.set(...(JSON.parse(line) as [string, StoredResponse]));
    } catch {
      // A process that was killed left half a line. That request is run again.
    }
  }
  return responses;
}

export async function openResponseFolder(cache: string): Promise<ResponseStore> {
  const folder = join(cache, 'responses-1');
  const pathOf = (model: string): string => join(folder, `${model}.jsonl`);
  const unwritable = (error: unknown): never => {
    throw new InputError(
      `${cache}: responses cannot be saved here (${messageOf(error)}). Give --cache another folder.`,
    );
  };
  await mkdir(folder, { recursive: true }).catch(unwritable);

  return {
    async get(model, requests) {
      const responses = await readResponses(pathOf(model));
      return requests.map((request) => responses.get(request));
    },
    async put(model, responses) {
      // The line break goes first, so that half a line cannot spoil the one after it.
      const lines = Array.from(responses, (entry) => `\n${JSON.stringify(entry)}`);
      await appendFile(pathOf(model), lines.join('')).catch(unwritable);
    },
  };
}
