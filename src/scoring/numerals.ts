/** Numbers as people write them: 2,125.5 in English, 2.125,5 in German and 2 125,5 in Bulgarian. */

/** A dash after a word, a digit or a bracket joins or subtracts. */
const SIGN = String.raw`(?:(?<![\p{L}\d)])[-−])?`;

/** The pattern of one number. In English a plain space parts two. */
export function numeralPattern(language: string): string {
  const space = language === 'en' ? String.raw`[\u00a0\u2009\u202f]` : String.raw`[ \u00a0\u2009\u202f]`;
  return String.raw`${SIGN}(?:[1-9]\d{0,2}(?:${space}\d{3}(?!\d))+|\d+)(?:[.,]\d+)*`;
}

/**
 * One spelling for each value. A mark before three digits parts thousands, but for the English point: models that write
 * German often keep English commas, and so do MGSM's answers.
 */
export function plainNumeral(numeral: string, language: string): string {
  const digits = numeral.replace(/[^\d.,]/g, '');
  const isEnglishDecimal = language === 'en' && /^\d+\.\d+$/.test(digits);
  const grouped = isEnglishDecimal ? null : /^([1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/.exec(digits);
  const decimal = grouped ? `${grouped[1]!.replace(/\D/g, '')}.${grouped[3] ?? ''}` : digits.replaceAll(',', '.');
  const [whole = '', ...fractions] = decimal.split('.');
  // Several marks that are not thousands make a date or a version.
  if (fractions.length > 1) return decimal;
  const value = `${whole.replace(/^0+(?=\d)/, '')}.${fractions.join('')}`.replace(/\.?0*$/, '');
  return /^[-−]/.test(numeral) && value !== '0' ? `-${value}` : value;
}

export function numeralsIn(text: string, language: string): string[] {
  const found = text.match(new RegExp(numeralPattern(language), 'gu')) ?? [];
  return found.map((numeral) => plainNumeral(numeral, language));
}
