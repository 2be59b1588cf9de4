/** The tasks of the everyday suite. A study names the whole suite as one task, until its base's kind is known. */
import { addTask, unusedName } from '../../study/edit';
import { EVERYDAY_ITEMS, isAbility, isWholeSuite, namesOf, type Study, type Task } from '../../study/study';
import { bundledTask, PAPER_LANGUAGES } from '../presets';

/** These can be asked as plain text too. */
const QUESTIONS = ['facts', 'arithmetic', 'reading', 'reasoning'];
const INSTRUCTIONS = ['code', 'format', 'JSON', 'tool calls', 'system prompt', 'earlier turn'];
const MANNERS = ['English', 'German', 'Bulgarian', 'stopping', 'no looping', 'helping', 'declining'];

const itemsFor = (ability: string): string => EVERYDAY_ITEMS + ability.toLowerCase().replace(' ', '-');

export const WHOLE_SUITE: Task = { name: 'everyday', benchmark: 'everyday' };

export function addSuite(study: Study): Study {
  return study.tasks.some(isAbility) ? study : addTask(study, WHOLE_SUITE);
}

/** The passages in those languages that the study does not have them in yet. */
export function missingPassages({ tasks }: Study): Task[] {
  return PAPER_LANGUAGES.map(bundledTask).filter(
    ({ data, language }) => !tasks.some((task) => task.data === data && (task.language ?? 'en') === language),
  );
}

export interface SuiteForm {
  isChat: boolean;
  hasLikelihoods: boolean;
  /** The first stage can write the replies that drift is measured on. */
  hasBase: boolean;
}

/** Puts the suite's tasks in the place of the one that stands for them. */
export function withSuiteSpeltOut(study: Study, { isChat, hasLikelihoods, hasBase }: SuiteForm): Study {
  const place = study.tasks.findIndex(isWholeSuite);
  const { name: whole, limit, maxTokens } = study.tasks[place]!;
  const abilities = (isChat ? [...QUESTIONS, ...INSTRUCTIONS, ...MANNERS] : QUESTIONS).map((name): Task => ({
    name,
    benchmark: 'everyday',
    data: itemsFor(name),
    maxTokens,
  }));
  const drift: Task = { name: 'drift', benchmark: 'drift', data: itemsFor('helping'), maxTokens };
  const likelihoods = hasLikelihoods ? [...(isChat ? [] : missingPassages(study)), ...(hasBase ? [drift] : [])] : [];
  const tasks = [...abilities, ...likelihoods].map((task) => ({
    ...task,
    name: unusedName(task.name, namesOf(study.tasks)),
    limit,
  }));
  const stages = study.stages.map((stage) => ({
    ...stage,
    learned: stage.learned.flatMap((name) => (name === whole ? namesOf(tasks) : name)),
  }));
  return { ...study, stages, tasks: study.tasks.toSpliced(place, 1, ...tasks) };
}
