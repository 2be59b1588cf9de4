/** Escapes names and answers, so that none is read as markup in an export. */

const oneLine = (text: string): string => text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');

export const escapeMarkup = (text: string): string =>
  oneLine(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const escapeMarkdown = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>|&~$#]/g, '\\$&');

const LATEX_SIGNS: Record<string, string> = {
  '\\': '\\textbackslash{}',
  '^': '\\textasciicircum{}',
  '~': '\\textasciitilde{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  '−': '$-$',
  '–': '--',
  '±': '$\\pm$',
  '÷': '$\\div$',
  '↓': '$\\downarrow$',
  '→': '$\\to$',
  '"': "''",
  // At the start of a row, these two would be read as a part of the line break before it.
  '[': '{[}',
  '*': '{*}',
};

export const escapeLatex = (text: string): string =>
  oneLine(text).replace(/[\\^~<>|&%$#_{}−–±÷↓→"[*]/g, (mark) => LATEX_SIGNS[mark] ?? `\\${mark}`);
