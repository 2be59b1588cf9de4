/** Parity as the reference defines it: 0.01 nats a choice, 0.0005 nats a token of a document, every choice scored alike. */
export const PARITY = { choice: 0.01, token: 0.0005 };

/** `items` and `expected` are by stage, task and item. */
export function gaps(items, expected) {
  const shape = (all) =>
    JSON.stringify(all.map((row) => row.map((cell) => cell.map((item) => item?.logLikelihoods.length))));
  if (shape(items) !== shape(expected)) throw new Error(`other items: ${shape(items)}, not ${shape(expected)}`);
  const found = { choice: 0, token: 0, scoredOtherwise: 0 };
  const wanted = expected.flat(2);
  items.flat(2).forEach((item, index) => {
    const { logLikelihoods, tokens, score } = wanted[index];
    const gap = Math.max(...item.logLikelihoods.map((value, choice) => Math.abs(value - logLikelihoods[choice])));
    if (tokens) found.token = Math.max(found.token, gap / tokens);
    else found.choice = Math.max(found.choice, gap);
    if (tokens ? item.tokens !== tokens : item.score !== score) found.scoredOtherwise++;
  });
  return found;
}

export function assertParity(items, expected, limits = PARITY) {
  const found = gaps(items, expected);
  if (found.choice <= limits.choice && found.token <= limits.token && found.scoredOtherwise === 0) return found;
  throw new Error(`no parity: ${JSON.stringify(found)}`);
}
