/** Likelihoods compare only on the same tokens after the same start, so later stages take both from earlier ones. */
import { readJson, type SourceFile } from '../../data/files';
import {
  haveSameVocabulary,
  splittingLike,
  type Splitting,
  type TokenizerJson,
} from '../../models/tokenizer/splitting';
import type { SharedTokens } from '../../models/tokenizer/tokenizer';
import { Memo } from '../../common/memo';
import type { OpenStage } from './stages';

interface Match {
  isSameVocabulary: boolean;
  /** Where the vocabulary is the same and the steps are not. */
  splitting?: Splitting;
}

/** The page plans on every edit, and a tokenizer has megabytes. */
const matches = new Memo<Match>(64);
const knownTokens = new Memo<boolean>(64);

export const tokenizerFile = ({ checkpoint }: OpenStage): SourceFile =>
  checkpoint.files[checkpoint.blueprint.tokenizer.file]!.file;

const prefixOf = ({ checkpoint }: OpenStage): string => checkpoint.blueprint.tokenizer.prefixToken;

async function matchOf(reference: SourceFile, own: SourceFile): Promise<Match> {
  const hashes = reference === own ? [] : [await reference.sha256(), await own.sha256()];
  if (hashes[0] === hashes[1]) return { isSameVocabulary: true };
  return matches.get(hashes, async () => {
    const [referenceJson, ownJson] = [await readJson(reference), await readJson(own)];
    if (!haveSameVocabulary(referenceJson, ownJson)) return { isSameVocabulary: false };
    const splitting = splittingLike(referenceJson, ownJson);
    const isOwn = JSON.stringify(splitting) === JSON.stringify(splittingLike(ownJson, ownJson));
    return { isSameVocabulary: true, splitting: isOwn ? undefined : splitting };
  });
}

async function hasAddedToken(stage: OpenStage, token: string): Promise<boolean> {
  if (token === prefixOf(stage)) return true;
  const file = tokenizerFile(stage);
  return knownTokens.get([await file.sha256(), token], async () => {
    const { added_tokens: added = [] }: TokenizerJson = await readJson(file);
    return added.some(({ content }) => content === token);
  });
}

/** Undefined where the stage's own tokenizer agrees with the earlier ones. */
async function sharedTokensOf(stage: OpenStage, earlier: readonly OpenStage[]): Promise<SharedTokens | undefined> {
  let [prefixToken, splitting]: [string?, Splitting?] = [];
  for (const other of earlier) {
    if (await hasAddedToken(stage, prefixOf(other))) prefixToken ??= prefixOf(other);
    const match = await matchOf(tokenizerFile(other), tokenizerFile(stage));
    splitting = match.splitting;
    if (match.isSameVocabulary) break;
  }
  prefixToken ??= prefixOf(stage);
  return splitting || prefixToken !== prefixOf(stage) ? { prefixToken, splitting } : undefined;
}

/** Each stage splits text as the earliest of its vocabulary does, and starts with the earliest start that it knows. */
export async function withSharedTokens(stages: readonly (OpenStage | undefined)[]): Promise<(OpenStage | undefined)[]> {
  const aligned = stages.map(async (stage, position): Promise<OpenStage | undefined> => {
    const earlier = stages.slice(0, position).filter((other) => other !== undefined);
    const shared = stage && (await sharedTokensOf(stage, earlier));
    if (!stage || !shared) return stage;
    const { blueprint } = stage.checkpoint;
    const tokenizer = { ...blueprint.tokenizer, shared };
    return { ...stage, checkpoint: { ...stage.checkpoint, blueprint: { ...blueprint, tokenizer } } };
  });
  return Promise.all(aligned);
}
