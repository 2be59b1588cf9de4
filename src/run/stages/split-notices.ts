/** Shows a text that a stage's saved tokenizer splits otherwise than the earlier stages do, since users will meet that. */
import { readJson } from '../../data/files';
import { loadSharedTokenizer, loadTokenizer, type Tokenizer } from '../../models/tokenizer/tokenizer';
import { groupBy } from '../../common/groups';
import { commonPrefixLength } from '../../common/prefix';
import { quotedList } from '../../common/words';
import type { Plan } from '../plan';
import { tokenizerFile } from './shared-tokens';
import type { OpenStage } from './stages';

const SEARCHED = { requests: 50, characters: 2000 };
const SHOWN = { tokensBefore: 2, mostTokens: 12 };
/** For a study none of whose own texts shows it: numbers, runs of spaces, contractions and accents. */
const PROBE = "Steps:\n\n1. Pay  20,480.75 by 2024-07-26.\n\n    IT'S x=(y+1); Cafe\u0301, Größe ½";

function sampleTexts({ tasks }: Plan): string[] {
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
    // One token past the place where both cut again.
    const end = ends[0]!.slice(same - start).filter((offset) => ends[1]!.includes(offset))[1] ?? Infinity;
    return pieces.map((own, which) => JSON.stringify(own.filter((_, token) => ends[which]![token]! <= end).join('|')));
  }
  return undefined;
}

async function describeSplit(stage: OpenStage, texts: readonly string[]): Promise<string | undefined> {
  const [json, setup] = [await readJson(tokenizerFile(stage)), stage.checkpoint.blueprint.tokenizer];
  const [saved, shared] = [loadTokenizer(json, setup), loadSharedTokenizer(json, setup)];
  const pieces = firstDifference(saved, shared, texts);
  if (pieces) return `splits a text as ${pieces[0]}, where the earlier one gives ${pieces[1]}`;
  const starts = [saved, shared].map(({ decode, leading }) => decode(leading) || 'no token');
  return starts[0] === starts[1]
    ? undefined
    : `puts ${starts[0]} before a text, where the earlier one puts ${starts[1]}`;
}

export async function splitNotices(plan: Plan): Promise<string[]> {
  const changed = plan.stages.flatMap(({ model }, stage) =>
    model?.checkpoint.blueprint.tokenizer.shared?.splitting ? { model, name: plan.study.stages[stage]!.name } : [],
  );
  const hashes = new Map<OpenStage, string>();
  for (const { model } of changed) hashes.set(model, await tokenizerFile(model).sha256());
  const notices: string[] = [];
  for (const stages of groupBy(changed, ({ model }) => hashes.get(model)).values()) {
    const difference = await describeSplit(stages[0]!.model, sampleTexts(plan));
    if (!difference) continue;
    const names = stages.map(({ name }) => name);
    notices.push(
      `The tokenizer saved with ${quotedList(names, 3)} ${difference}. Likelihoods are compared on the earlier one's ` +
        'tokens. Replies come from the saved one, as they will once the model is deployed.',
    );
  }
  return notices;
}
