/** Users' text stays text. */

const oneLine = (text: string): string => text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');

export const escapeMarkup = (text: string): string =>
  oneLine(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const escapeMarkdown = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>|&~$#]/g, '\\$&');

const LATEX_NAMES: Record<string, string> = {
  '\\': 'textbackslash',
  '^': 'textasciicircum',
  '~': 'textasciitilde',
  '<': 'textless',
  '>': 'textgreater',
  '|': 'textbar',
};
const LATEX_SIGNS: Record<string, string> = {
  '−': '$-$',
  '–': '--',
  '±': '$\\pm$',
  '÷': '$\\div$',
  '→': '$\\to$',
  '"': "''",
};

export function escapeLatex(text: string): string {
  // A row that opens with a bracket or a star would be read as a part of the line break before it.
  return oneLine(text).replace(/[\\^~<>|&%$#_{}−–±÷→"[*]/g, (mark) =>
    LATEX_NAMES[mark]
      ? `\\${LATEX_NAMES[mark]}{}`
      : (LATEX_SIGNS[mark] ?? ('[*'.includes(mark) ? `{${mark}}` : `\\${mark}`)),
  );
}
