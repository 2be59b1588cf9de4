/** The README.md of a saved folder, with the front matter that the Hub reads. It may be published, so it shows no path. */
import { version } from '../../package.json';
import { baseName, hubReference } from '../data/references';
import { taskRows } from '../report/checkup/table';
import { escapeMarkdown } from '../report/exports/escape';
import { isComparable, type Report } from '../report/report';
import { describeSample, formatInterval, measureName } from '../report/wording';
import { hiderOf } from '../result/shareable';
import { isCheckup } from '../study/study';

export interface Card {
  name: string;
  /** A Hub id or a path. Of a path, only the last name is shown. */
  base?: string;
  isAdapter: boolean;
  /** Sentences in plain text. */
  howMade: string[];
  report?: Report;
  /** The positions of the report's stages to show. By default they are all that have a score. */
  stages?: number[];
}

type Write = (text: string) => string;

const tableRow = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;

function scoreBlocks(report: Report, stages: readonly number[], write: Write): string[] {
  const rows = taskRows(report).filter(({ task }) => stages.some((stage) => report.scores[stage]![task] !== null));
  const lines = rows.map(({ task, name, hint, values }) => {
    const measure = isCheckup(report.study)
      ? hint
      : [measureName(report, task), ...describeSample(report, task)].join(', ');
    const cells = stages.map((stage) => {
      const interval = report.scores[stage]![task] !== null && formatInterval(report, stage, task);
      return values[stage]! + (interval ? ` (${interval})` : '');
    });
    return tableRow([write(name), write(measure), ...cells]);
  });
  const heading = ['Task', 'Measure', ...stages.map((stage) => write(report.study.stages[stage]!.name))];
  const isUnlike = rows.some(({ task }) => stages.some((stage) => !isComparable(report, stages[0]!, stage, task)));
  const notes = [
    `The scores are from Ebbline, at the precision ${report.study.precision}.`,
    'Brackets hold 95% intervals. For a loss, a perplexity and bits per byte, lower is better.',
    rows.some(({ task }) => stages.some((stage) => report.scores[stage]![task] === null)) && 'A dash was not scored.',
    isUnlike && 'The columns were not run alike, so a gap between them may have other causes than the weights.',
  ];
  return [
    [tableRow(heading), tableRow(heading.map((_, column) => (column < 2 ? ':---' : '---:'))), ...lines].join('\n'),
    notes.filter(Boolean).join(' '),
  ];
}

function usage(isAdapter: boolean, repository?: string): string {
  if (!isAdapter) return 'This is a whole model. Load this folder with `from_pretrained` in transformers.';
  const base = repository ? `[${escapeMarkdown(repository)}](https://huggingface.co/${repository})` : 'its base';
  return `This is a LoRA. Load ${base} with transformers, and then this folder with \`PeftModel.from_pretrained\`.`;
}

export function modelCard({ name, base, isAdapter, howMade, report, stages }: Card): string {
  const hide = hiderOf([base, report?.study]);
  const write: Write = (text) => escapeMarkdown(hide(text));
  const repository = base === undefined ? undefined : hubReference(base)?.repository;
  const frontMatter = [
    `library_name: ${isAdapter ? 'peft' : 'transformers'}`,
    ...(repository ? [`base_model: ${repository}`] : []),
    'tags:',
    ...['ebbline', ...(isAdapter ? ['lora'] : [])].map((tag) => `- ${tag}`),
  ];
  const shown = (stages ?? [...(report?.scores.keys() ?? [])]).filter((stage) =>
    report?.scores[stage]!.some((score) => score !== null),
  );
  const local = isAdapter && base !== undefined && !repository && `Its base is ${write(baseName(hide(base)))}.`;
  const blocks = [
    ['---', ...frontMatter, '---'].join('\n'),
    `# ${write(name)}`,
    [usage(isAdapter, repository), local].filter(Boolean).join(' '),
    '## How it was made',
    [...howMade, `Ebbline ${version} wrote these files.`].map((text) => `- ${write(text)}`).join('\n'),
    '## Scores',
    ...(shown.length > 0 ? scoreBlocks(report!, shown, write) : ['No scores of it were at hand when it was saved.']),
  ];
  return `${blocks.join('\n\n')}\n`;
}
