export function commonPrefixLength<T>(first: ArrayLike<T>, second: ArrayLike<T>): number {
  const shortest = Math.min(first.length, second.length);
  let length = 0;
  while (length < shortest && first[length] === second[length]) length++;
  return length;
}
