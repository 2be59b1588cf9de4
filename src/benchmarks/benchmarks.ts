import type { Benchmark } from './benchmark';
import { arcChallenge, arcEasy } from './language/arc';
import { belebele } from './language/belebele';
import { exams } from './language/exams';
import { gsm8k } from './language/gsm8k';
import { hellaSwag } from './language/hellaswag';
import { mathQa } from './language/mathqa';
import { mmlu } from './language/mmlu';
import { perplexity } from './language/perplexity';
import { triviaQa } from './language/triviaqa';
import { winoGrande } from './language/winogrande';
import { xnli } from './language/xnli';
import { multipleChoice } from './own/multiple-choice';
import { questionAnswer } from './own/question-answer';
import { caption } from './vision/caption';
import { flickr30k } from './vision/flickr30k';
import { gqa } from './vision/gqa';
import { ocrVqa } from './vision/ocrvqa';
import { textCaps } from './vision/textcaps';
import { textVqa } from './vision/textvqa';
import { vizWiz } from './vision/vizwiz';
import { vqaV2 } from './vision/vqav2';

/** Every benchmark, by the name that a study gives it. Of those that fit a file's columns, the likeliest comes first. */
export const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  arc_challenge: arcChallenge,
  arc_easy: arcEasy,
  belebele,
  exams,
  hellaswag: hellaSwag,
  mathqa: mathQa,
  mmlu,
  winogrande: winoGrande,
  xnli,
  multiple_choice: multipleChoice,
  question_answer: questionAnswer,
  gsm8k,
  triviaqa: triviaQa,
  perplexity,
  caption,
  flickr30k,
  textcaps: textCaps,
  vqav2: vqaV2,
  ocrvqa: ocrVqa,
  gqa,
  vizwiz: vizWiz,
  textvqa: textVqa,
};

export const BENCHMARK_NAMES = Object.keys(BENCHMARKS);
