/** A tiny chat model, and the checkpoints that a trainer saves of it. */
import { copyModel } from './checkpoints';
import { adapter, files } from './trainer-folders';
import { write } from '../studies';

const TEMPLATE =
  '{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}{% if add_generation_prompt %}assistant: {% endif %}';

export const CHAT_BASE = copyModel('headless-f32', { max_position_embeddings: 1024 });
write('chat_template.jinja', TEMPLATE, CHAT_BASE);

export const checkpoint = (name: string, step = 1, steps = 9) => [
  adapter(name, { base_model_name_or_path: CHAT_BASE }),
  files({ 'trainer_state.json': { global_step: step, max_steps: steps } }),
];

export const evalFile = () =>
  write(
    'eval.jsonl',
    ['red', 'blue', 'green'].map((answer) => JSON.stringify({ question: `Say ${answer}.`, answer })).join('\n'),
  );
