/** A student's own question or sentence, as a study of one item on a lesson's stages. */
import { blobFile, overlaid, type Sources } from '../data/files';
import { InputError } from '../common/errors';
import { ANSWER_TOKENS, checkQuestion } from '../requests/question';
import { lossChanges, type TokenChange } from '../result/items/tokens';
import type { Result } from '../result/result';
import { failuresOf, itemScores } from '../result/scores';
import { scoredTexts } from '../tasks/record';
import type { Study, Task } from '../study/study';

const DATA = './your question.jsonl';

export interface Question {
  text: string;
  /** The reference of one of the lesson's images. */
  scene?: string;
}

export interface Answer {
  stage: string;
  /** Absent until the stage has answered. */
  text?: string;
  perplexity?: number;
  /** The change in each token's loss since the first stage. */
  tokens?: TokenChange[];
}

export function questionStudy(
  lesson: Study,
  sources: Sources,
  { text, scene }: Question,
): { study: Study; sources: Sources } {
  checkQuestion(text);
  // Nobody knows the right answer, and no score is shown.
  const row = scene ? { image: scene, question: text, answer: 'unknown' } : { text };
  const file = blobFile(DATA, new Blob([JSON.stringify(row)]));
  const kind = scene ? { benchmark: 'question_answer', maxTokens: ANSWER_TOKENS } : { benchmark: 'perplexity' };
  const task: Task = { name: 'yours', data: DATA, ...kind };
  const stages = lesson.stages.map((stage) => ({ ...stage, learned: [] }));
  return {
    study: { ...lesson, transfer: undefined, similarity: false, stages, tasks: [task] },
    sources: overlaid(sources, new Map([[DATA, file]])),
  };
}

export function checkAnswerable(result: Result): void {
  const [reason] = failuresOf(result)[0]!.values();
  if (reason !== undefined) throw new InputError(`That cannot be asked: ${reason}`);
}

export function answersIn(result: Result): Answer[] {
  const [request] = result.tasks[0]!.items[0]!.requests;
  const responses = result.responses.map(([cell]) => cell![0] ?? []);
  const [first] = scoredTexts(responses[0]!);
  return itemScores(result).map(([cell], position): Answer => {
    const [stage, score] = [result.study.stages[position]!.name, cell![0]];
    if (!score || request?.kind !== 'document') return { stage, text: score?.text };
    const tokens = first && lossChanges(request.text, first, scoredTexts(responses[position]!)[0]!);
    return { stage, perplexity: score.score, tokens };
  });
}
