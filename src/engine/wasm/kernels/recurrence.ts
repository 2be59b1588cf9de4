/** The short convolution, the gated delta rule and Mamba-2. Each adds up a token's ancestors in one order, whatever the batch. */
import { BLOCK, PAGE_TOKENS } from './protocol';
import { exp, multiplyAdd, splat } from './vectors';

/** A slot's address in the cache, and its parent's slot. */
const NODE_BYTES: u32 = 8;
/** Ancestors that have decayed below this are lost in float32's rounding, so the walk to the root ends there. */
const FORGOTTEN = 1e-13;

function strideOf(width: u32): u32 {
  return ((width + BLOCK - 1) / BLOCK) * BLOCK * 4;
}

/** For each row, `taps` lists the addresses of its `length` inputs, with 0 for those before the text's start. */
// prettier-ignore
export function convolve(row: u32, taps: u32, length: u32, offset: u32, width: u32, kernel: u32, bias: u32, out: u32): void {
  const stride = strideOf(width);
  const to = out + row * stride;
  for (let at: u32 = 0; at < width * 4; at += 16) v128.store(to + at, bias ? v128.load(bias + at) : splat(0));
  for (let tap: u32 = 0; tap < length; tap++) {
    const token = load<u32>(taps + (row * length + tap) * 4);
    if (!token) continue;
    for (let at: u32 = 0; at < width * 4; at += 16) {
      const weight = v128.load(kernel + tap * stride + at);
      v128.store(to + at, multiplyAdd(weight, v128.load(token + offset + at), v128.load(to + at)));
    }
  }
}

function expOf(x: f32): f32 {
  return f32x4.extract_lane(exp(splat(x)), 0);
}

function softplus(x: f32): f32 {
  return max<f32>(x, 0) + Mathf.log1p(expOf(-abs(x)));
}

/** Each lane gets the total of one of the four vectors. */
function totals(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = f32x4.add(v128.shuffle<i32>(a, b, 0, 4, 1, 5), v128.shuffle<i32>(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<i32>(c, d, 0, 4, 1, 5), v128.shuffle<i32>(c, d, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<i64>(ab, cd, 0, 2), v128.shuffle<i64>(ab, cd, 1, 3));
}

/**
 * `four` holds the addresses of four ancestors, and then how much is left of each. This scales their products with the
 * key and with the query by that, and stores them in the next two vectors.
 */
function matchFour(four: u32, key: u32, query: u32, bytes: u32): void {
  // prettier-ignore
  const first = load<u32>(four), second = load<u32>(four, 4), third = load<u32>(four, 8), fourth = load<u32>(four, 12);
  // prettier-ignore
  let key0 = splat(0), key1 = key0, key2 = key0, key3 = key0, query0 = key0, query1 = key0, query2 = key0, query3 = key0;
  for (let at: u32 = 0; at < bytes; at += 16) {
    const ofKey = v128.load(key + at);
    const ofQuery = v128.load(query + at);
    let earlier = v128.load(first + at);
    key0 = multiplyAdd(earlier, ofKey, key0);
    query0 = multiplyAdd(earlier, ofQuery, query0);
    earlier = v128.load(second + at);
    key1 = multiplyAdd(earlier, ofKey, key1);
    query1 = multiplyAdd(earlier, ofQuery, query1);
    earlier = v128.load(third + at);
    key2 = multiplyAdd(earlier, ofKey, key2);
    query2 = multiplyAdd(earlier, ofQuery, query2);
    earlier = v128.load(fourth + at);
    key3 = multiplyAdd(earlier, ofKey, key3);
    query3 = multiplyAdd(earlier, ofQuery, query3);
  }
  v128.store(four, f32x4.mul(totals(key0, key1, key2, key3), v128.load(four, 16)), 32);
  v128.store(four, f32x4.mul(totals(query0, query1, query2, query3), v128.load(four, 16)), 48);
}

/** Adds the four ancestors' updates, which lie `offset` bytes into their records, to what the key and the query read. */
function addFour(four: u32, offset: u32, byKey: u32, byQuery: u32, bytes: u32): void {
  // prettier-ignore
  const first = load<u32>(four) + offset, second = load<u32>(four, 4) + offset, third = load<u32>(four, 8) + offset, fourth = load<u32>(four, 12) + offset;
  // prettier-ignore
  const key0 = v128.load32_splat(four, 32), key1 = v128.load32_splat(four, 36), key2 = v128.load32_splat(four, 40), key3 = v128.load32_splat(four, 44);
  // prettier-ignore
  const query0 = v128.load32_splat(four, 48), query1 = v128.load32_splat(four, 52), query2 = v128.load32_splat(four, 56), query3 = v128.load32_splat(four, 60);
  for (let at: u32 = 0; at < bytes; at += 16) {
    let update = v128.load(first + at);
    let ofKey = multiplyAdd(update, key0, v128.load(byKey + at));
    let ofQuery = multiplyAdd(update, query0, v128.load(byQuery + at));
    update = v128.load(second + at);
    ofKey = multiplyAdd(update, key1, ofKey);
    ofQuery = multiplyAdd(update, query1, ofQuery);
    update = v128.load(third + at);
    ofKey = multiplyAdd(update, key2, ofKey);
    ofQuery = multiplyAdd(update, query2, ofQuery);
    update = v128.load(fourth + at);
    v128.store(byKey + at, multiplyAdd(update, key3, ofKey));
    v128.store(byQuery + at, multiplyAdd(update, query3, ofQuery));
  }
}

/** One head, token by token. A token's record in the cache holds its key, its update and its decay. */
// prettier-ignore
export function deltaRule(
  head: u32, scratch: u32, rows: u32, heads: u32, keyHeads: u32, keyWidth: u32, valueWidth: u32,
  queries: u32, keys: u32, values: u32, steps: u32, strengths: u32, logRates: u32, stepBiases: u32,
  tree: u32, firstFresh: u32, offset: u32, out: u32,
): void {
  const keyBytes = keyWidth * 4;
  const valueBytes = valueWidth * 4;
  const ofDecay = keyBytes + valueBytes;
  const ofHead = offset + head * PAGE_TOKENS * (ofDecay + 16);
  const rate = expOf(load<f32>(logRates + head * 4));
  const byKey = scratch + 64;
  const byQuery = byKey + valueBytes;

  for (let row: u32 = 0; row < rows; row++) {
    const inKeys = row * strideOf(keyHeads * keyWidth) + (head / (heads / keyHeads)) * keyBytes;
    const inValues = row * strideOf(heads * valueWidth) + head * valueBytes;
    const inGates = row * strideOf(heads) + head * 4;
    const own = load<u32>(tree + (firstFresh + row) * NODE_BYTES) + ofHead;
    const decay = expOf(-rate * softplus(load<f32>(steps + inGates) + load<f32>(stepBiases + head * 4)));

    for (let at = byKey; at < byQuery + valueBytes; at += 16) v128.store(at, splat(0));
    let left: f64 = decay;
    let slot = load<i32>(tree + (firstFresh + row) * NODE_BYTES, 4);
    while (slot >= 0 && left > FORGOTTEN) {
      let record: u32 = 0;
      for (let place: u32 = 0; place < 16; place += 4) {
        // Beyond the root, the last record is repeated with nothing left of it.
        const isThere = slot >= 0 && left > FORGOTTEN;
        if (isThere) record = load<u32>(tree + slot * NODE_BYTES) + ofHead;
        store<u32>(scratch + place, record);
        store<f32>(scratch + place, isThere ? <f32>left : 0, 16);
        if (!isThere) continue;
        left *= load<f32>(record + ofDecay);
        slot = load<i32>(tree + slot * NODE_BYTES, 4);
      }
      matchFour(scratch, keys + inKeys, queries + inKeys, keyBytes);
      addFour(scratch, keyBytes, byKey, byQuery, valueBytes);
    }

    let products = splat(0);
    for (let at: u32 = 0; at < keyBytes; at += 16) {
      const key = v128.load(keys + inKeys + at);
      products = multiplyAdd(key, v128.load(queries + inKeys + at), products);
      v128.store(own + at, key);
    }
    const match = totals(products, products, products, products);
    const strength = splat(1 / (1 + expOf(-load<f32>(strengths + inGates))));
    for (let at: u32 = 0; at < valueBytes; at += 16) {
      const update = f32x4.mul(strength, f32x4.sub(v128.load(values + inValues + at), v128.load(byKey + at)));
      v128.store(own + keyBytes + at, update);
      v128.store(out + inValues + at, multiplyAdd(update, match, v128.load(byQuery + at)));
    }
    store<f32>(own + ofDecay, decay);
  }
}

/** Mamba's first step. A token's record in the cache holds its keys, then all heads' updates, and then their decays. */
// prettier-ignore
export function storeTerms(
  row: u32, heads: u32, keyHeads: u32, keyWidth: u32, valueWidth: u32,
  keys: u32, values: u32, steps: u32, logRates: u32, stepBiases: u32, tree: u32, firstFresh: u32, offset: u32,
): void {
  const keyBytes = keyHeads * keyWidth * 4;
  const own = load<u32>(tree + (firstFresh + row) * NODE_BYTES) + offset;
  const key = keys + row * strideOf(keyHeads * keyWidth);
  const value = values + row * strideOf(heads * valueWidth);
  for (let at: u32 = 0; at < keyBytes; at += 16) v128.store(own + at, v128.load(key + at));
  for (let head: u32 = 0, at: u32 = 0; head < heads; head++) {
    const time = softplus(load<f32>(steps + row * strideOf(heads) + head * 4) + load<f32>(stepBiases + head * 4));
    store<f32>(own + keyBytes + (heads * valueWidth + head) * 4, expOf(-time * expOf(load<f32>(logRates + head * 4))));
    for (const end = at + valueWidth * 4; at < end; at += 16) {
      v128.store(own + keyBytes + at, f32x4.mul(splat(time), v128.load(value + at)));
    }
  }
}

/** Mamba's second step. No update depends on another, so the rows are independent. */
// prettier-ignore
export function readTerms(
  row: u32, scratch: u32, heads: u32, keyHeads: u32, keyWidth: u32, valueWidth: u32,
  queries: u32, tree: u32, firstFresh: u32, offset: u32, out: u32,
): void {
  const query = queries + row * strideOf(keyHeads * keyWidth);
  const to = out + row * strideOf(heads * valueWidth);
  const valueBytes = valueWidth * 4;
  const group = heads / keyHeads;
  for (let at: u32 = 0; at < heads * valueBytes; at += 16) v128.store(to + at, splat(0));
  // For each head, how much is left of the ancestor that the walk has reached.
  for (let head: u32 = 0; head < heads; head++) store<f32>(scratch + head * 4, 1);

  for (let slot = <i32>(firstFresh + row); slot >= 0; slot = load<i32>(tree + slot * NODE_BYTES, 4)) {
    const record = load<u32>(tree + slot * NODE_BYTES) + offset;
    const updates = record + keyHeads * keyWidth * 4;
    for (let head: u32 = 0, inKeys: u32 = 0; head < heads;) {
      let products = splat(0);
      for (const end = inKeys + keyWidth * 4; inKeys < end; inKeys += 16) {
        products = multiplyAdd(v128.load(query + inKeys), v128.load(record + inKeys), products);
      }
      const match = totals(products, products, products, products);
      for (const last = head + group; head < last; head++) {
        const left = load<f32>(scratch + head * 4);
        if (left < <f32>FORGOTTEN) continue;
        const weight = f32x4.mul(match, splat(left));
        for (let at = head * valueBytes, end = at + valueBytes; at < end; at += 16) {
          v128.store(to + at, multiplyAdd(weight, v128.load(updates + at), v128.load(to + at)));
        }
        store<f32>(scratch + head * 4, left * load<f32>(updates + heads * valueBytes + head * 4));
      }
    }
  }
}
