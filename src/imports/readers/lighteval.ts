/** The results file of lighteval. A task's key is `task:subject|shots`, and up to 0.11 had its suite before that. */
import { asText, fieldOf } from '../../common/spelling';
import { fieldsIn, generationSetup, scoresIn, settingText, withRevision, type Fields } from './logged-scores';
import type { Log } from './reader';

const AVERAGE = /:_average$/i;

function partsOf(key: string): { task: string; shots?: string } {
  const parts = key.split('|');
  const shots = parts.length > 1 && /^\d+$/.test(parts.at(-1)!) ? parts.pop() : undefined;
  return { task: parts.at(-1)!, shots };
}

/** A grouped metric has a list of names, and a direction for each. */
function directionsIn(config: unknown): (metric: string) => unknown {
  const metrics = [fieldOf(config, 'metrics') ?? fieldOf(config, 'metric')].flat();
  return (metric) => {
    const own = metrics.find((entry) => [fieldOf(entry, 'metric_name')].flat().includes(metric));
    const stated = fieldOf(own, 'higher_is_better');
    return fieldOf(stated, metric) ?? stated;
  };
}

export function lightevalLog(file: Fields, results: [string, Fields][]): Log {
  const [general, configs] = [fieldsIn(file.config_general), fieldsIn(file.config_tasks)];
  const model = fieldsIn(general.model_config);
  const generation = fieldsIn(model.generation_parameters ?? general.generation_parameters);
  const all = results.map(([key, row]) => ({ key, row, ...partsOf(key) }));
  // "all" mixes the tasks. An average is computed again, since lighteval gives it the mean of its subjects' errors.
  const rows = all.filter(({ key, task }) => key.toLowerCase() !== 'all' && !AVERAGE.test(task));
  const groups = all.flatMap(({ task }) => (AVERAGE.test(task) ? task.replace(AVERAGE, '') : []));
  const scores = rows.flatMap(({ key, row, task, shots }) => {
    const config = configs[key.toLowerCase()] ?? configs[key.toLowerCase().replace(/\|\d+$/, '')];
    const suffix = rows.some((other) => other.task === task && other.key !== key) ? `, ${shots} shots` : '';
    const group = groups.find((name) => task.startsWith(`${name}:`));
    const setup = {
      ...(shots && { shots }),
      items: asText(general.max_samples ?? 'all'),
      template: settingText(model.system_prompt, model.override_chat_template ?? model.use_chat_template),
      ...generationSetup({ max_tokens: fieldOf(config, 'generation_size'), ...generation }),
    };
    const own = scoresIn(task + suffix, row, directionsIn(config));
    return own.map((score) => ({ ...score, setup, group: group && group + suffix }));
  });
  const base = typeof model.base_model === 'string' ? model.base_model : undefined;
  return { model: withRevision(general.model_name, model.revision), base, scores };
}
