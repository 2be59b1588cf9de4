/** Models of any size that take no room: real configs and headers, before weights that are all zeros and never held. */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { modelOf } from '../../../src/models/architectures/architectures';
import { shapesOf } from '../../../src/models/architectures/shapes';
import { valuesIn } from '../../../src/models/weights/safetensors';
import { modelPath, safetensors } from './checkpoints';
import { readJson } from '../studies';
import { COMMIT, listen } from '../web';

/** By path. Zeros follow each file's `opening`. */
export type Files = Record<string, { opening: Buffer; size: number }>;

const whole = (opening: Buffer) => ({ opening, size: opening.length });
export const jsonFile = (value: object) => whole(Buffer.from(JSON.stringify(value)));

export function filesIn(folder: string): Files {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, whole(readFileSync(join(folder, path)))]));
}

export function zeroTensors(shapes: Iterable<[string, number[]]>) {
  let end = 0;
  const entries = Array.from(shapes, ([name, shape]) => [
    name,
    { dtype: 'BF16', shape, data_offsets: [end, (end += 2 * valuesIn(shape))] },
  ]);
  const opening = safetensors(Object.fromEntries(entries), new Uint8Array());
  return { opening, size: opening.length + end };
}

/** The model in `folder`, with its config changed and weights to match. */
export function grown(folder: string, change: (config) => object): Files {
  const config = change(readJson(join(folder, 'config.json')));
  const model = modelOf(config);
  const weights = zeroTensors(shapesOf(model, model.head.isTied ? model.head.embedding : model.head.module));
  return { ...filesIn(folder), 'config.json': jsonFile(config), 'model.safetensors': weights };
}

export const llama = (layers: number, width: number, inner = 4 * width) =>
  grown(modelPath('tied-bf16'), (config) => ({
    ...config,
    num_hidden_layers: layers,
    hidden_size: width,
    intermediate_size: inner,
    head_dim: 64,
    num_attention_heads: width / 64,
    num_key_value_heads: 1,
  }));

/** Serves each of `models` as `huge/NAME`. It refuses a request for weights past a header, and lists it in `fetched`. */
export async function hugeHub(models: Record<string, Files>) {
  const fetched: string[] = [];
  const server = await listen(({ url, method, headers }, response) => {
    const allowed = { 'access-control-allow-origin': '*', 'access-control-expose-headers': '*' };
    response.setHeaders(new Headers({ ...allowed, 'access-control-allow-headers': 'range', 'x-repo-commit': COMMIT }));
    if (method === 'OPTIONS') return response.writeHead(204).end();
    const json = (value: unknown) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    const [, name, action, path] = /huge\/([^/]+)\/(\w+)\/[^/?]+\/?([^?]*)/.exec(url!) ?? [];
    const files = models[name];
    if (!files) return response.writeHead(404).end();
    if (action === 'revision') return json({ id: `huge/${name}`, sha: COMMIT });
    if (action === 'tree') {
      const entries = Object.entries(files).map(([path, { opening, size }]) => {
        const oid = createHash('sha256').update(opening).digest('hex');
        return { type: 'file', path, size, oid: oid.slice(0, 40), lfs: { oid, size } };
      });
      return json(entries);
    }

    const { opening, size } = files[path];
    const [start, last] = headers.range?.match(/\d+/g)!.map(Number) ?? [0, size - 1];
    if (last >= opening.length) return (fetched.push(`${name}/${path}`), response.writeHead(403).end());
    if (headers.range) response.setHeader('content-range', `bytes ${start}-${last}/${size}`);
    response.writeHead(headers.range ? 206 : 200).end(opening.subarray(start, last + 1));
  });
  return { ...server, fetched };
}
