/**
 * Likelihoods are comparable only on the same tokens after the same first token, so later stages take both from earlier
 * ones. Where a stage's own tokenizer would have split a text differently, a notice shows the user an example.
 */
import { groupBy } from '../../common/groups';
import { Memo } from '../../common/memo';
import { commonPrefixLength } from '../../common/prefix';
import { quotedList } from '../../common/words';
import { readJson, type SourceFile } from '../../data/files';
import { haveSameVocabulary, splittingLike } from '../../models/tokenizer/splitting';
import type { Splitting, TokenizerJson } from '../../models/tokenizer/splitting';
import { loadSharedTokenizer, loadTokenizer } from '../../models/tokenizer/tokenizer';
import type { SharedTokens, Tokenizer } from '../../models/tokenizer/tokenizer';
import type { Study } from '../../study/study';
import type { PreparedStage } from './prompting';
import { hasModel, withBlueprint, type ModelStage } from './source';

const SEARCHED = { requests: 50, characters: 2000 };
const SHOWN = { tokensBefore: 2, mostTokens: 12 };
/** Tried after the study's own texts. It has what tokenizers differ on: numbers, spaces, contractions and accents. */
const PROBE = "Steps:\n\n1. Pay  20,480.75 by 2024-07-26.\n\n    IT'S x=(y+1); Cafe\u0301, Größe ½";

interface Match {
  isSameVocabulary: boolean;
  /** Given if the vocabulary is the same, but the text is normalized or split differently. */
  splitting?: Splitting;
}

/** These are remembered, since the page plans after every edit and a tokenizer file has megabytes. */
const matches = new Memo<Match>(64);
const knownTokens = new Memo<boolean>(64);

const tokenizerFile = ({ checkpoint }: ModelStage): SourceFile =>
  checkpoint.files[checkpoint.blueprint.tokenizer.file]!.file;

const prefixOf = ({ checkpoint }: ModelStage): string => checkpoint.blueprint.tokenizer.prefixToken;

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

async function hasAddedToken(stage: ModelStage, token: string): Promise<boolean> {
  if (token === prefixOf(stage)) return true;
  const file = tokenizerFile(stage);
  return knownTokens.get([await file.sha256(), token], async () => {
    const { added_tokens: added = [] }: TokenizerJson = await readJson(file);
    return added.some(({ content }) => content === token);
  });
}

/** Undefined if the stage's own tokenizer agrees with the earlier ones. */
async function sharedTokensOf(stage: ModelStage, earlier: readonly ModelStage[]): Promise<SharedTokens | undefined> {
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

/** Each stage splits text as the earliest stage with its vocabulary does, and starts with the earliest prefix it knows. */
export function withSharedTokens(stages: readonly PreparedStage[]): Promise<PreparedStage[]> {
  const aligned = stages.map(async (stage, position): Promise<PreparedStage> => {
    if (!hasModel(stage)) return stage;
    const shared = await sharedTokensOf(stage, stages.slice(0, position).filter(hasModel));
    if (!shared) return stage;
    return withBlueprint(stage, { tokenizer: { ...stage.checkpoint.blueprint.tokenizer, shared } });
  });
  return Promise.all(aligned);
}

function sampleTexts({ tasks }: PreparedStage): string[] {
  const requests = tasks.flatMap((task) => [...task.requests.values()].slice(0, SEARCHED.requests));
  const texts = requests.map((request) => ('text' in request ? request.text : request.context));
  return [...texts.map((text) => text.slice(-SEARCHED.characters)), PROBE];
}

/** The tokens of the first passage that the two split differently, with a bar between them. */
function firstDifference(saved: Tokenizer, shared: Tokenizer, texts: readonly string[]): string[] | undefined {
  for (const text of texts) {
    const both = [saved.encode(text), shared.encode(text)] as const;
    const same = commonPrefixLength(...both);
    if (both.every(({ length }) => length === same)) continue;
    const start = Math.max(0, same - SHOWN.tokensBefore);
    const pieces = both.map((tokens) =>
      tokens.slice(start, start + SHOWN.mostTokens).map((one) => saved.decode([one])),
    );
    const ends = pieces.map((own) => own.map((_, token) => own.slice(0, token + 1).join('').length));
    // The example ends one token after the two agree on a boundary again.
    const end = ends[0]!.slice(same - start).filter((offset) => ends[1]!.includes(offset))[1] ?? Infinity;
    return pieces.map((own, which) => JSON.stringify(own.filter((_, token) => ends[which]![token]! <= end).join('|')));
  }
  return undefined;
}

async function describeSplit(stage: ModelStage, texts: readonly string[]): Promise<string | undefined> {
  const [json, setup] = [await readJson(tokenizerFile(stage)), stage.checkpoint.blueprint.tokenizer];
  const [saved, shared] = [loadTokenizer(json, setup), loadSharedTokenizer(json, setup)];
  const pieces = firstDifference(saved, shared, texts);
  if (pieces) return `splits a text as ${pieces[0]}, where the earlier one gives ${pieces[1]}`;
  const starts = [saved, shared].map(({ decode, leading }) => decode(leading) || 'no token');
  return starts[0] === starts[1]
    ? undefined
    : `puts ${starts[0]} before a text, where the earlier one puts ${starts[1]}`;
}

export async function splitNotices(study: Study, stages: readonly PreparedStage[]): Promise<string[]> {
  const changed: { stage: ModelStage; name: string; hash: string }[] = [];
  for (const [position, stage] of stages.entries()) {
    if (!hasModel(stage) || !stage.checkpoint.blueprint.tokenizer.shared?.splitting) continue;
    changed.push({ stage, name: study.stages[position]!.name, hash: await tokenizerFile(stage).sha256() });
  }
  const notices: string[] = [];
  for (const alike of groupBy(changed, ({ hash }) => hash).values()) {
    const difference = await describeSplit(alike[0]!.stage, sampleTexts(stages[0]!));
    if (!difference) continue;
    const names = alike.map(({ name }) => name);
    notices.push(
      `The tokenizer saved with ${quotedList(names, 3)} ${difference}. Likelihoods are compared on the earlier one's ` +
        'tokens. Replies come from the saved one, as they will once the model is deployed.',
    );
  }
  return notices;
}
