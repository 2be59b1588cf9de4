/** The script of the `languages` lesson. Every result that its sentences state is read from the recording. */
import { BENCHMARKS, TRANSFER_BENCHMARKS } from '../benchmarks/benchmarks';
import { formatChangeInterval } from '../report/verdicts/change';
import type { Report } from '../report/report';
import { formatChange, formatValue, itemCount, NO_VALUE, signed } from '../report/wording';
import { sum } from '../common/numbers';
import { addBenchmark, PAPER_LANGUAGES, restOfPaperTable } from '../tasks/presets';
import type { Result } from '../result/result';
import { scoredTexts } from '../tasks/record';
import { languageName } from '../common/words';
import { lastOf, taskAt } from './cuts';
import { judged, perplexityGap, type JudgedGap } from './gaps';
import { forgottenItems, HEADINGS, lastStep, recapStep, reportStep, runStep } from './shared-steps';
import type { ReadyStudy, Script, Step } from './walk';

const METHOD_NAMES = { replay: 'Replay', merged: 'Branch-and-Merge' };

function predict(report: Report): Step {
  const last = report.study.stages.length - 1;
  const { forgetting, learning } = report.transfer![last]!;
  const [start, end] = [0, last].map((stage) =>
    formatValue(report.scores[stage]![taskAt(report, 'passages-en')], 'perplexity'),
  );
  return {
    ...HEADINGS.predict,
    paragraphs: [
      'SmolLM2-135M was pretrained on English. Perplexity says how surprised it is by a text that it has not seen, so ' +
        `lower is better. Two rounds of training on Bulgarian lower its Bulgarian perplexity by ${formatValue(learning)}%.`,
    ],
    cut: 'plain',
    exhibits: [
      {
        kind: 'prediction',
        question: 'What happens to its English perplexity?',
        options: ['It rises by 1% at most', 'It rises by 1% to 25%', 'It rises by more than 25%'],
        right: forgetting! > 25 ? 2 : forgetting! > 1 ? 1 : 0,
        explanation: `It goes from ${start} to ${end}, which is ${signed(forgetting, 1, '%')}.`,
      },
      { kind: 'figures', names: ['perplexity'] },
    ],
  };
}

function matrix(report: Report): Step {
  const change = (name: string): string => {
    const { task, test } = report.evidence!.findings.find((finding) => finding.task === taskAt(report, name))!;
    const size = `${formatChange(report, task, test!.difference)} (${formatChangeInterval(report, task, test!)})`;
    return `${size}, which ${test!.isReal ? 'is beyond' : 'cannot be told from'} noise`;
  };
  return {
    ...HEADINGS.matrix,
    paragraphs: [
      'A row is the model after one round. Learning is the fall of perplexity in the new language, and forgetting is its ' +
        'rise in English. The quiz asks the same questions in each language. A model wrote the passages, and the quiz is model-labelled.',
    ],
    mistake:
      'Forgetting is read from held-out perplexity, and not from benchmark scores, which training data can lift while the ' +
      `language decays. Here English perplexity changes by ${change('passages-en')}. The English quiz, of ` +
      `${itemCount(report, taskAt(report, 'quiz-en'))} questions, changes by ${change('quiz-en')}.`,
    cut: 'plain',
    exhibits: [{ kind: 'transfer' }, { kind: 'matrix' }],
  };
}

function firstTokens({ responses }: Result, task: number, stage: number): string {
  const [before, after] = [0, stage].map((own) =>
    responses[own]![task]!.map((item) => scoredTexts(item!)[0]!.logProbs),
  );
  const lossIn = (end?: number): number =>
    sum(before!.map((own, item) => sum(own.slice(0, end)) - sum(after![item]!.slice(0, end))));
  return (
    `The first token of each passage carries ${formatValue((100 * lossIn(1)) / lossIn())}% of the rise in loss, since nothing ` +
    'before it says which language follows. That share is smaller in longer texts, and a verdict must hold without it.'
  );
}

function methods(recording: Result): Step {
  const { stages } = recording.study;
  const gaps = judged(
    Object.keys(METHOD_NAMES).flatMap((method) =>
      ['passages-en', 'passages-bg'].map((task) =>
        perplexityGap(recording, taskAt(recording, task), lastOf(stages, 'plain'), lastOf(stages, method)),
      ),
    ),
    '%',
  );
  const sentences = Object.values(METHOD_NAMES).map((name, index) => {
    const [english, bulgarian] = gaps.slice(2 * index) as [JudgedGap, JudgedGap];
    const forgets = ['forgets less', 'does not forget measurably less', 'forgets more'][english.sign + 1];
    const learns = ['learns more', 'learns about as much', 'learns less'][bulgarian.sign + 1];
    return (
      `${name} ${forgets} than plain training, and ${learns}. Against it, perplexity is ${english.text} in English and ` +
      `${bulgarian.text} in Bulgarian.`
    );
  });
  return {
    ...HEADINGS.methods,
    paragraphs: [
      'All three train on as many tokens. Replay spends a quarter of them on English. Branch-and-Merge trains two branches ' +
        'on half of each round’s text, merges their weights, and goes on from the merge.',
    ],
    findings: [...sentences, 'Each was trained once, so the 95% intervals allow for the texts and not for the seed.'],
    cut: 'methods',
    exhibits: [{ kind: 'figures', names: ['learning-against-forgetting'] }, { kind: 'transfer' }],
  };
}

function withPaperTable({ study }: Report): ReadyStudy {
  const title = `${study.title}, on the paper’s benchmarks`;
  const added = restOfPaperTable(study);
  return {
    title,
    note: `These stages, with ${added.length} tasks from the Hub. Remove those that you can do without, since each takes time.`,
    study: added.reduce(addBenchmark, { ...study, title }),
  };
}

function benchmarks(reports: Report[]): Step {
  const rows = TRANSFER_BENCHMARKS.map((name) => BENCHMARKS[name]!).map(({ title, sources, defaultShots }) => [
    title,
    ...PAPER_LANGUAGES.map((language) => (language in sources ? String(defaultShots(language)) : NO_VALUE)),
  ]);
  return {
    slug: 'benchmarks',
    label: 'Benchmarks',
    title: 'Go on to the real benchmarks',
    paragraphs: [
      'The quiz only stands in for the benchmarks of Alexandrov et al. 2024. These studies have the real ones.',
    ],
    mistake:
      'Shots, the solved examples before a question, differ by benchmark and by language. A score compares only with one ' +
      'that had the same shots.',
    cut: 'plain',
    exhibits: [
      { kind: 'studies', studies: reports.map(withPaperTable) },
      { kind: 'table', title: 'The paper’s shots', heading: ['Benchmark', ...PAPER_LANGUAGES.map(languageName)], rows },
    ],
  };
}

function recap(report: Report, rivals: Report): Step {
  const { forgetting, learning } = report.transfer!.at(-1)!;
  const [replay, merged] = Object.keys(METHOD_NAMES).map((method) =>
    formatValue(rivals.transfer![lastOf(rivals.study.stages, method)]!.forgetting),
  );
  return recapStep('plain', [
    `A new language costs some of the old one. Bulgarian perplexity fell by ${formatValue(learning)}%, and English perplexity rose by ${formatValue(forgetting)}%.`,
    'Measure that on held-out text. It gives a probability for every token, so it shows a loss that a short quiz misses.',
    'The first token of a text mostly shows which language the model expects, so check that a change holds without it.',
    `With replay, English perplexity rose by ${replay}%, and with Branch-and-Merge by ${merged}%.`,
  ]);
}

export function languagesScript(recording: Result, reportOf: (cut: string) => Report): Script {
  const report = reportOf('plain');
  const [task, to] = [taskAt(report, 'passages-en'), report.study.stages.length - 1];
  return {
    steps: [
      predict(report),
      runStep(recording, 'This is a real model, so without a GPU it takes a while.'),
      matrix(report),
      {
        ...HEADINGS.items,
        paragraphs: [
          'These are the English words and passages that lost most. Is the loss in a few words, or spread thinly over many? Then switch ' +
            'the task to “passages-bg”, and the filter to Learned.',
          firstTokens(recording, taskAt(recording, 'passages-en'), lastOf(recording.study.stages, 'plain')),
        ],
        cut: 'plain',
        exhibits: [forgottenItems(task, 0, to)],
      },
      methods(recording),
      {
        slug: 'ask',
        label: 'Ask',
        title: 'Try your own sentence',
        paragraphs: [
          'Write a sentence in English, Bulgarian or German, and see how surprised each stage is by it. Each stage is ' +
            'loaded in turn, which takes minutes in all, and its row fills as soon as it has answered.',
        ],
        cut: 'all',
        exhibits: [{ kind: 'question', examples: [{ text: 'The train to the coast leaves at seven every morning.' }] }],
      },
      benchmarks(['methods', 'german'].map(reportOf)),
      recap(report, reportOf('methods')),
      reportStep('plain'),
      lastStep,
    ],
  };
}
