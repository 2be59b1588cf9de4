/** `ebbline [STUDY]` */
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { InputError, isInputError, messageOf } from '../common/errors';
import { inspectStudy, withSuiteTasks } from '../run/stages/inspect';
import { noticesOf } from '../models/trainer/trainer-folder';
import { defaultCache, nodeFiles, SITE } from './node-platform';
import { say } from './output';
import { localServer } from './server/server';
import { readStudyFile } from './inputs';
import type { FolderOptions } from './training-folder';

export interface ServeOptions extends FolderOptions {
  port: number;
}

export async function serveCommand(path: string | undefined, { port, ...options }: ServeOptions): Promise<void> {
  const [given] = Object.keys(options);
  if (path === undefined && given) throw new InputError(`--${given} needs a trainer's folder. Give one.`);
  const file = path === undefined ? undefined : await readStudyFile(path, options);
  const files = nodeFiles(file?.root ?? process.cwd(), defaultCache());
  if (file) {
    for (const notice of [...(file.notices ?? []), ...noticesOf(file.notes ?? [], file.study)]) say('warning', notice);
    const folders = new Map();
    const whole = withSuiteTasks(file.study, files.sources, folders);
    await whole
      .then((study) => inspectStudy(study, files.sources, folders))
      .catch((error: unknown) => {
        // These faults do not stop the server, since the page can ask for a token, a data file or an adapter's base.
        const { task, mayNeedToken, model } = isInputError(error) ? error.remedy : {};
        const isBase = file.study.stages.some((stage) => stage.model === model && stage.adapters?.length);
        const isNamed = file.study.stages.some((stage) => stage.model === model);
        if (!task && !mayNeedToken && (model === undefined || (isNamed && !isBase))) throw error;
        say('warning', `${messageOf(error)} The page will ask for it.`);
      });
  }

  const server = localServer(SITE, { study: file?.study, notes: file?.notes, ...files }).listen(port, '127.0.0.1');
  await once(server, 'listening').catch((error: unknown) => {
    throw new InputError(
      `port ${port} cannot be used (${messageOf(error)}). Stop the other Ebbline, or choose a port with --port; ` +
        'the page keeps separate results for each port.',
    );
  });
  process.stdout.write(`Ebbline is at http://localhost:${(server.address() as AddressInfo).port}/ (Ctrl+C stops it)\n`);
}
