/** What the benchmarks of Alexandrov et al. share, whichever way they are answered. */

/** The harness's German tasks keep the English words; only its Bulgarian fork translates them. */
export function promptWords(language: string | undefined): { question: string; answer: string } {
  return language === 'bg' ? { question: 'Въпрос:', answer: 'Отговор:' } : { question: 'Question:', answer: 'Answer:' };
}

export function questionPrompt(question: string, language: string | undefined): string {
  const words = promptWords(language);
  return `${words.question} ${question}\n${words.answer}`;
}

/** The paper runs every German benchmark with five shots. */
export function paperShots(shots: number): (language: string | undefined) => number {
  return (language) => (language === 'de' ? 5 : shots);
}
