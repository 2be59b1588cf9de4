/** Matrices with stages as rows and tasks as columns. Several are rival sequences. */
import type { FileStamp } from '../../data/files';
import { InputError } from '../../errors';
import { unusedName } from '../../study/edit';
import { isInitial, stageNames } from '../../study/naming';
import { count, quotedList } from '../../words';
import type { Imported } from './bare-result';
import { readGrid } from './grid';
import { areFractions, isPerplexityName, isSetting, isSummary, isTask, keyOf, learners } from './matrix-columns';

interface Row {
  name: string;
  learned: string[];
  /** By `keyOf` a task. */
  scores: Map<string, number | null>;
}

interface Table {
  stamp: FileStamp;
  title?: string;
  tasks: string[];
  rows: Row[];
  reading: string[];
  notices: string[];
}

function readTable(text: string, stamp: FileStamp): Table {
  const { title, columns, rows: all, hasPercentSigns, doubtful } = readGrid(text, stamp.name);
  const kept = [...columns.keys()].filter(
    (column) =>
      isTask(columns[column]!) && (columns[column] !== '' || all.some(({ values }) => values[column] !== null)),
  );
  const isNoStage = (name: string): boolean => isSummary(name) || isSetting(name);
  const rows = all.filter(({ name }) => !isNoStage(name));
  const tasks = kept.map((column) => columns[column]!);
  const twice = tasks.find(
    (task, index) => task === '' || tasks.findIndex((other) => keyOf(other) === keyOf(task)) < index,
  );
  if (twice !== undefined || tasks.length === 0 || rows.length === 0) {
    const fault =
      twice === undefined
        ? 'it holds only summaries'
        : twice
          ? `two columns are named "${twice}"`
          : 'a column has no name';
    throw new InputError(`${stamp.name}: ${fault}. Give each task a column with a name of its own.`);
  }

  const accuracies = rows.flatMap(({ values }) =>
    kept.flatMap((column) => (isPerplexityName(columns[column]!) ? [] : (values[column] ?? []))),
  );
  const isFractions = !hasPercentSigns.includes(true) && areFractions(accuracies);
  const scaled = (value: number | null, task: string): number | null =>
    value !== null && isFractions && !isPerplexityName(task) ? Number((100 * value).toPrecision(12)) : value;
  const trained = tasks.filter((task) => !isPerplexityName(task));
  const learner = learners(
    rows.map(({ name }) => name),
    trained,
  );
  const dropped = [...columns.filter((name) => !isTask(name)), ...all.map(({ name }) => name).filter(isNoStage)];
  const unlearned = trained.filter((_, task) => learner[task] === -1);
  const small = isFractions
    ? []
    : kept.filter(
        (column) =>
          !hasPercentSigns[column] &&
          rows.every(({ values }) => (values[column] ?? 0) <= 1) &&
          rows.some(({ values }) => values[column]),
      );
  const zeros = accuracies.filter((value) => value === 0).length;
  const isUpsideDown =
    rows.length > 2 &&
    kept.length > 2 &&
    rows.at(-1)!.values[kept[0]!] === null &&
    rows[0]!.values[kept.at(-1)!] !== null &&
    !isInitial(rows[0]!.name);
  const notices = [
    dropped.length > 0 && `${quotedList(dropped)} in ${stamp.name} hold summaries or settings, and were left out.`,
    doubtful !== undefined &&
      isTask(doubtful.heading) &&
      (doubtful.isTask
        ? `In ${stamp.name}, "${doubtful.heading}" was read as a task. If it numbers the stages, head it "step".`
        : `In ${stamp.name}, "${doubtful.heading}" was read as the stages' numbers. If it is a task, put a column of names before it.`),
    unlearned.length > 0 &&
      `No row of ${stamp.name} is named after ${quotedList(unlearned)}, so no stage counts as having learned it.`,
    small.length > 0 &&
      `In ${stamp.name}, ${quotedList(small.map((column) => columns[column]!))} never passes 1, and was read in points like the rest. If it holds fractions, multiply them by 100.`,
    zeros > 0 &&
      `${stamp.name} has ${count(zeros, 'score')} of exactly 0. If that means "not measured", leave those cells empty.`,
    isUpsideDown && `${stamp.name} is empty below its diagonal, so it may have tasks as rows. Stages must be the rows.`,
  ];
  return {
    stamp,
    title,
    tasks,
    rows: rows.map(({ name, values }, row) => ({
      name,
      learned: trained.filter((_, task) => learner[task] === row),
      scores: new Map(tasks.map((task, index) => [keyOf(task), scaled(values[kept[index]!]!, task)])),
    })),
    reading: [
      `${stamp.name} was read as ${count(rows.length, 'stage')} in rows and ${count(tasks.length, 'task')} in columns.` +
        (isFractions ? ' Its scores are fractions, and were multiplied by 100.' : ''),
    ],
    notices: notices.filter((notice) => notice !== false),
  };
}

export function importMatrices(files: readonly { text: string; stamp: FileStamp }[]): Imported {
  const tables = files.map(({ text, stamp }) => readTable(text, stamp));
  const tasks = new Map(tables.flatMap((table) => table.tasks.map((name) => [keyOf(name), name] as const)).reverse());
  const order = [...new Set(tables.flatMap((table) => table.tasks.map(keyOf)))];
  const opening = ({ rows: [first] }: Table): string =>
    JSON.stringify([first!.learned, ...order.map((task) => first!.scores.get(task))]);
  const sharesBase = tables.every((table) => opening(table) === opening(tables[0]!));
  const labels = stageNames(tables.map(({ stamp }) => stamp.name));

  const stages: (Imported['stages'][number] & Pick<Row, 'scores'>)[] = [];
  const add = ({ name, learned, scores }: Row, files: FileStamp[], after?: string): void => {
    const own = {
      name: unusedName(
        name,
        stages.map((stage) => stage.name),
      ),
      after,
      files,
      scores,
    };
    stages.push({ ...own, learned: learned.map((task) => tasks.get(keyOf(task))!) });
  };
  add(
    sharesBase ? tables[0]!.rows[0]! : { name: 'start', learned: [], scores: new Map() },
    sharesBase ? [tables[0]!.stamp] : [],
  );
  const unshared = sharesBase ? [] : tables.filter(({ rows }) => rows[0]!.learned.length === 0);
  tables.forEach((table, index) => {
    for (const [step, row] of table.rows.slice(sharesBase || unshared.includes(table) ? 1 : 0).entries()) {
      const name = tables.length > 1 ? `${labels[index]}: ${row.name}` : row.name;
      add({ ...row, name }, [table.stamp], step === 0 && index > 0 ? stages[0]!.name : undefined);
    }
  });
  return {
    title: tables.length > 1 ? labels.join(' against ') : (tables[0]!.title ?? labels[0]),
    stages,
    tasks: order.map((key) => ({
      name: tasks.get(key)!,
      isPerplexity: isPerplexityName(tasks.get(key)!),
      totals: stages.map(({ scores }) => scores.get(key) ?? null),
    })),
    reading: tables.flatMap(({ reading }) => reading),
    notices: [
      ...tables.flatMap(({ notices }) => notices),
      ...unshared.map(({ stamp }) => `The tables share no base, so the zero-shot row of ${stamp.name} was left out.`),
    ],
  };
}
