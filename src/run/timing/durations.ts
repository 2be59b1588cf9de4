/** Reads lengths of time as people write them, and writes them exactly or roughly. */
import { InputError } from '../../common/errors';
import { count } from '../../common/words';

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
];
const ONES =
  'one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const NUMBER_WORDS = new Map([
  ...ONES.map((word, index) => [word, index + 1] as const),
  ...TENS.map((word, index) => [word, 10 * (index + 2)] as const),
]);
const EXAMPLES = 'Write it like "90s", "2m", "1h30" or "two minutes".';

/** "Half an hour" becomes "0.5 hour", and "forty-five" becomes "45". */
function inDigits(text: string): string {
  return text
    .replace(/\b(a )?quarter (of )?an?\b/, '0.25')
    .replace(/^an? (\w+) and a half$/, '1.5 $1')
    .replace(/\b(\w+ty)[- ](\w+)\b/g, (whole, tens: string, ones: string) =>
      TENS.includes(tens) && ONES.slice(0, 9).includes(ones)
        ? String(NUMBER_WORDS.get(tens)! + NUMBER_WORDS.get(ones)!)
        : whole,
    )
    .replace(/[a-z]+/g, (word) => String(NUMBER_WORDS.get(word) ?? word))
    .replace(/(\d+) and a half/, '$1.5')
    .replace(/(?<![.,\d])(\d+)( ?[a-z]+) and a half\.?$/, '$1.5$2')
    .replace(/\b(half an?|a half)\b/, '0.5')
    .replace(/\ban?\b/g, '1')
    .replace(/(\d),(\d\d?)(?!\d)/g, '$1.$2')
    .replace(/\band\b|,\s|\.$/g, ' ');
}

/** Returns seconds. A last number with no unit takes the next smaller one, as in "1h30". */
export function parseDuration(typed: string): number {
  const refuse = (cause: string, mend = EXAMPLES): never => {
    throw new InputError(`"${typed.trim()}" ${cause}. ${mend}`);
  };
  const text = inDigits(typed.toLowerCase().trim().replace(/\s+/g, ' ')).trim();
  if (/^\d*\.?\d+$/.test(text)) refuse('has no unit', `Write "${text}m" for minutes, or "${text}s" for seconds.`);
  const terms = [...text.matchAll(/(\d+(?:\.\d+)?|\.\d+) *([a-z]*) */gy)];
  if (text === '' || terms.map(([whole]) => whole).join('') !== text) refuse('is not a length of time');

  let [seconds, lastUnit] = [0, Infinity];
  for (const [, amount, name] of terms) {
    const unit = name === '' ? lastUnit / 60 : UNITS.find(([pattern]) => pattern.test(name!))?.[1];
    if (unit === undefined || unit >= lastUnit || unit < 1) refuse('is not a length of time');
    [seconds, lastUnit] = [seconds + Number(amount) * unit!, unit!];
  }
  return seconds > 0 ? seconds : refuse('is no time at all');
}

export function exactDuration(seconds: number): string {
  const whole = Math.max(1, Math.round(seconds));
  const parts = { hour: Math.floor(whole / 3600), minute: Math.floor(whole / 60) % 60, second: whole % 60 };
  return Object.entries(parts)
    .flatMap(([unit, amount]) => (amount > 0 ? count(amount, unit) : []))
    .join(' ');
}

/** Each pair is a length and the step that shorter times are rounded to. A forecast is accurate to 20% at best. */
const STEPS = [
  [60, 5],
  [90, 10],
  [300, 30],
  [1200, 60],
  [5400, 300],
  [5 * 3600, 1800],
  [Infinity, 3600],
] as const;

export function roughDuration(seconds: number): string {
  if (seconds < 7.5) return 'a few seconds';
  const [, step] = STEPS.find(([most]) => seconds < most)!;
  const rounded = Math.round(seconds / step) * step;
  if (rounded < 90 && rounded !== 60) return `about ${rounded} seconds`;
  const [amount, unit] = rounded < 7200 && rounded !== 3600 ? [rounded / 60, 'minute'] : [rounded / 3600, 'hour'];
  return `about ${count(amount, unit).replace('.5', '½')}`;
}
