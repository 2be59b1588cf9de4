/** Reads a list or a dictionary as Python prints it, or as JSON. */
import JSON5 from 'json5';

const TEXT_OR_PYTHON_WORD = /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|\b(None|True|False)\b/g;

const jsonWord = (token: string, word?: string): string => (word === 'None' ? 'null' : (word?.toLowerCase() ?? token));

export const parsePython = (text: string): unknown => JSON5.parse(text.replace(TEXT_OR_PYTHON_WORD, jsonWord));
