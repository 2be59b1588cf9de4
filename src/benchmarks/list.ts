/** Every benchmark is exported here, under the name that a study gives it. A new one needs its file and one line. */
export { arcChallenge as arc_challenge, arcEasy as arc_easy } from './language/arc';
export { belebele } from './language/belebele';
export { exams } from './language/exams';
export { gsm8k } from './language/gsm8k';
export { hellaswag } from './language/hellaswag';
export { mathqa } from './language/mathqa';
export { mmlu } from './language/mmlu';
export { perplexity } from './language/perplexity';
export { triviaqa } from './language/triviaqa';
export { winogrande } from './language/winogrande';
export { xnli } from './language/xnli';
export { drift } from './own/drift';
export {
  assistantLoss as assistant_loss,
  preference,
  shortAnswer as short_answer,
  validJson as valid_json,
} from './own/eval-file';
export { everyday } from './own/everyday';
export { ownQuiz as multiple_choice } from './own/multiple-choice';
export { ownQuestions as question_answer } from './own/question-answer';
export { caption, flickr30k, textcaps } from './vision/captions';
export { gqa } from './vision/gqa';
export { ocrvqa } from './vision/ocrvqa';
export { textvqa, vizwiz, vqav2 } from './vision/vqa';
