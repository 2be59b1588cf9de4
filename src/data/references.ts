/** What a study's `model` or `data` refers to. */

export interface HubReference {
  repository: string;
  revision: string;
}

const HUB_ID = /^(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.-]*(?:\/\w[\w.-]*)*))?$/;
const HUB_PAGE = /^https:\/\/(?:huggingface\.co|hf\.co)\/([^/]+\/[^/?#]+)(?:\/tree\/([^/?#]+))?\/?$/;

/** A Hub id, or the address of a model's page there. */
export function hubReference(reference: string): HubReference | undefined {
  const id = reference.replace(HUB_PAGE, (_, repository: string, revision = 'main') => `${repository}@${revision}`);
  const [, repository, revision = 'main'] = HUB_ID.exec(id) ?? [];
  return repository === undefined ? undefined : { repository, revision };
}

export function isUrl(reference: string): boolean {
  return /^https?:\/\//i.test(reference) && URL.canParse(reference);
}

/** The names along a path, however its system writes it. */
export function pathParts(path: string): string[] {
  return path.split(/[\\/]/).filter((part) => part !== '' && part !== '.' && part !== '..');
}

export function baseName(path: string): string {
  return pathParts(path).at(-1) ?? path;
}
