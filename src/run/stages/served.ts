/** Opens the stages that are on a server, and says before the run what their servers cannot do. */
import { InputError, located } from '../../common/errors';
import { quotedList } from '../../common/words';
import { imageIn, type Request } from '../../requests/requests';
import type { ServedModel } from '../../servers/open';
import { endpointOf } from '../../study/endpoints';
import { isDrift, isWholeSuite, type Study, type Task } from '../../study/study';
import { showsImages, type PreparedTask } from '../../tasks/tasks';
import type { Platform } from '../platform';
import type { OpenStage } from './source';

/** By stage. */
export type Servers = readonly (ServedModel | undefined)[];

/** Nothing is sent to any server unless the user has allowed them all. */
export async function openServers({ stages, tasks }: Study, { sources, accessTo }: Platform): Promise<Servers> {
  const endpoints = stages.map(({ endpoint }) => endpoint && endpointOf(endpoint));
  const accesses = endpoints.map((endpoint) => endpoint && accessTo(endpoint));
  if (!accesses.some(Boolean)) return [];
  const { openServer } = await import('../../servers/open');
  const hasImages = (await Promise.all(tasks.map((task) => showsImages(task, sources)))).includes(true);
  const servers: (ServedModel | undefined)[] = [];
  // One after the other, since two stages may share a server, and its answers are exact only while it is idle.
  for (const [position, { name, model }] of stages.entries()) {
    const [endpoint, access] = [endpoints[position]!, accesses[position]];
    const open = async (): Promise<ServedModel | undefined> =>
      access ? openServer({ endpoint, model: model! }, access, hasImages) : undefined;
    servers.push(await located(`Stage "${name}"`, open));
  }
  return servers;
}

/** Names all the tasks that the server cannot run for one reason. */
export function checkServed(server: ServedModel, study: Study, position: number, own: readonly PreparedTask[]): void {
  function refuse(cause: string, mend: string, isUnfit: (request: Request, task: Task) => boolean): void {
    const names = study.tasks
      .filter((task, place) => [...own[place]!.requests.values()].some((request) => isUnfit(request, task)))
      .map(({ name }) => name);
    if (names.length === 0) return;
    const { name } = study.stages[position]!;
    throw new InputError(
      `Stage "${name}": ${server.endpoint} ${cause}, so it cannot run ${quotedList(names, Infinity)}. ${mend}`,
    );
  }
  const hasImage = (request: Request): boolean => imageIn(request) !== undefined;
  const isPlain = (request: Request): boolean => !('chat' in request);
  if (server.imageRefusal) refuse('takes no images', server.imageRefusal, hasImage);
  if (!server.hasLikelihoods) {
    const mend = 'Remove each from the study, or use a server that returns them, such as vLLM.';
    refuse(
      "does not return a prompt's log-probabilities",
      mend,
      ({ kind }, task) => kind !== 'generation' || isDrift(task),
    );
  }
  if (server.plainText !== 'raw') refuse('takes no prompt without its chat template', 'Set "chat" to true.', isPlain);
  const mend = 'Give the model one, and remove "chat".';
  refuse('takes images only in a chat template', mend, (request) => hasImage(request) && isPlain(request));
}

/** `given` is the study as it was written, before the everyday suite was spelt out. */
export function serverNotices(given: Study, stages: readonly OpenStage[]): string[] {
  const servers = stages.flatMap((stage) => (stage.kind === 'server' ? stage.server : []));
  const notices = servers.flatMap(({ notice }) => notice ?? []);
  const unable = servers.find(({ hasLikelihoods }) => !hasLikelihoods);
  if (unable && given.tasks.some(isWholeSuite)) {
    notices.push(
      `${unable.endpoint} does not return a prompt's log-probabilities, so the everyday suite runs without drift and perplexity.`,
    );
  }
  const unknown = servers.filter(({ isRoundingKnown }) => !isRoundingKnown);
  if (unknown.length > 1) {
    notices.push(
      'A server does not always say how a model is quantized. The verdicts assume that ' +
        `${quotedList([...new Set(unknown.map(({ model }) => model))], 5)} are served at the same precision.`,
    );
  }
  return notices;
}
