/** The words of a reply that could be another answer: they are of the answer's kind, and the reply states them. */
import { OR } from './lexicon';
import { isGiven, isOperand } from './mentions';
import { stemOf, type Reply, type Span } from './reply';
import { isListLetter, type Token } from './tokens';

export interface Rivals {
  kind: 'option' | 'number' | 'name' | 'other';
  /** The tokens that spell a right answer. */
  own: ReadonlySet<Token>;
  others: ReadonlySet<Token>;
}

const isName = ({ written }: Token): boolean => /^\p{Lu}/u.test(written);
const isYear = ({ written }: Token): boolean => /^[12]\d{3}$/.test(written);

/** The stems of the choices around one "or", as in "Is it red, green or blue?". */
function optionsAt(question: readonly Token[], or: number): string[] {
  let first = or - 1;
  // In "Which is larger, Mars or Venus?" the first comma ends the question itself.
  const endsQuestion = (index: number): boolean =>
    question.slice(0, index).every(({ isContent }) => !isContent) && /^w/.test(question[0]!.text);
  while (question[first - 1]?.after.includes(',') && !endsQuestion(first - 1)) first--;
  const last = question.slice(or).find(({ isContent }) => isContent);
  return [...question.slice(Math.max(0, first), or), ...(last ? [last] : [])].map(stemOf);
}

/** `spans` are where the reply spells any right answer. */
export function rivalsOf(reply: Reply, answer: readonly Token[], spans: readonly Span[]): Rivals {
  const { tokens, question } = reply;
  const first = answer[0]!;
  const stems = new Set(answer.map(stemOf));
  const options = question
    .flatMap(({ text }, index) => (OR.has(text) ? [optionsAt(question, index)] : []))
    .find((offered) => offered.some((stem) => stems.has(stem)));
  const isNamed = isName(first) && spans.every(({ start }) => isName(tokens[start]!));
  const kind = options ? 'option' : first.kind === 'number' ? 'number' : isNamed ? 'name' : 'other';

  function isOfKind(token: Token, span: Span): boolean {
    // The "B)" before an answer only numbers it.
    if (isListLetter(token) && own.has(tokens[span.end]!)) return false;
    if (options) return options.includes(stemOf(token));
    if (kind !== 'number') return reply.isNew(token) && (kind === 'other' || isName(token));
    // The day of a date is no rival to its year.
    const isAlike = token.kind === 'number' && token.written !== 'one' && (isYear(token) || !isYear(first));
    return isAlike && !isOperand(tokens, span) && !isGiven(reply, span.start);
  }

  const own = new Set(spans.flatMap(({ start, end }) => tokens.slice(start, end)));
  const others = tokens.filter((token, start) => {
    const span = { start, end: start + 1 };
    const isOther = !own.has(token) && !stems.has(stemOf(token)) && isOfKind(token, span);
    return isOther && !reply.isAsked(span) && !reply.isDenied(span);
  });
  return { kind, own, others: new Set(others) };
}
