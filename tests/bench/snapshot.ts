/** A Hub model's files on disk. */
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runJson } from '../support/command';
import { scratch } from '../support/paths';
import { write } from '../support/studies';

export const shortTask = () => ({
  name: 'text',
  benchmark: 'perplexity',
  language: 'en',
  window: 16,
  data: write('text.json', [{ text: 'One sentence.' }]),
});

/** A short run downloads what is missing, and reads the weights once, so that no timed run is the first to. */
export async function snapshotOf(model: string) {
  const { provenance } = await runJson(
    write('study.json', { stages: [{ name: 'base', model }], tasks: [shortTask()] }),
    scratch(),
  );
  const hub = process.env.HF_HUB_CACHE ?? join(process.env.HF_HOME ?? join(homedir(), '.cache/huggingface'), 'hub');
  const [{ revision, files }] = provenance.stages[0].sources;
  return {
    folder: join(hub, `models--${model.replace('/', '--')}`, 'snapshots', revision),
    files: files.map(({ name }) => name),
  };
}
