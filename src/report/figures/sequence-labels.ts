/** What a figure calls rival sequences and their steps. The stages of rival tables are named "table: row". */
const SEPARATOR = ': ';

/** A sequence, as its stages' names. */
type Names = readonly string[];

/** The shortest heading that several of its stages have and no rival ends with, or else its last stage's whole name. */
function labelOf(own: Names, rivals: readonly Names[]): string {
  const last = own.at(-1)!;
  const isUnder = (heading: string, name: string): boolean => (name + SEPARATOR).startsWith(heading + SEPARATOR);
  const headings = last.split(SEPARATOR).map((_, index, parts) => parts.slice(0, index + 1).join(SEPARATOR));
  const namesItAlone = (heading: string): boolean =>
    own.filter((name) => isUnder(heading, name)).length > 1 && !rivals.some((rival) => isUnder(heading, rival.at(-1)!));
  return headings.find(namesItAlone) ?? last;
}

/** A lone sequence needs no label. A step has a name where all rivals agree on it, and else its number. */
export function sequenceLabels(sequences: readonly Names[]): { rivals: string[]; steps: string[] } {
  if (sequences.length === 1) return { rivals: [''], steps: [...sequences[0]!] };
  const rivals = sequences.map((own, index) => labelOf(own, sequences.toSpliced(index, 1)));
  const shortened = sequences.map((names, index) => {
    const heading = rivals[index] + SEPARATOR;
    return names.map((name) => (name.startsWith(heading) ? name.slice(heading.length) : name));
  });
  const longest = shortened.reduce((a, b) => (b.length > a.length ? b : a));
  const steps = longest.map((name, step) =>
    shortened.every((names) => (names[step] ?? name) === name) ? name : `step ${step}`,
  );
  return { rivals, steps };
}
