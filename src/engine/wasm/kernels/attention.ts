/**
 * Attention for eight queries that share a key head, one in each SIMD lane. In place of a mask they get a list of the
 * tokens that any of them sees. Each entry has a token's address in the KV cache, and a bit for each lane that sees it.
 * A lane adds exact zeros for the tokens that it does not see, so its result does not depend on the other lanes.
 */
import { KEYS_AT_ONCE, LANES, PAGE_TOKENS } from './protocol';
import { capped, exp, LARGEST_EXPONENT, multiplyAdd, splat } from './vectors';

const ENTRY_BYTES: u32 = 8;
const LANE_BYTES: u32 = LANES * 4;
/** This many tokens' values stay in the processor's L1 cache while all their channels are summed. */
const VALUES_AT_ONCE: u32 = 32;

/** Copies one head of each row into the KV cache. `places` lists each row's address there. */
export function storeInCache(head: u32, x: u32, rows: u32, stride: u32, width: u32, places: u32, offset: u32): void {
  const bytes = width * 4;
  for (let row: u32 = 0; row < rows; row++) {
    const from = x + row * stride + head * bytes;
    const to = load<u32>(places + row * 4) + offset + head * PAGE_TOKENS * bytes;
    let at: u32 = 0;
    for (; at + 16 <= bytes; at += 16) v128.store(to + at, v128.load(from + at));
    for (; at < bytes; at += 4) store<f32>(to + at, load<f32>(from + at));
  }
}

function storeLanes(to: u32, left: v128, right: v128): void {
  v128.store(to, left);
  v128.store(to, right, 16);
}

function scoreFourKeys(queries: u32, width: u32, entries: u32, keys: u32, scores: u32): void {
  // prettier-ignore
  let left0 = splat(0), right0 = left0, left1 = left0, right1 = left0, left2 = left0, right2 = left0, left3 = left0, right3 = left0;
  const key0 = load<u32>(entries);
  const key1 = load<u32>(entries, ENTRY_BYTES);
  const key2 = load<u32>(entries, 2 * ENTRY_BYTES);
  const key3 = load<u32>(entries, 3 * ENTRY_BYTES);
  const end = keys + width * 4;
  do {
    const left = v128.load(queries);
    const right = v128.load(queries, 16);
    let key = v128.load32_splat(key0 + keys);
    left0 = multiplyAdd(key, left, left0);
    right0 = multiplyAdd(key, right, right0);
    key = v128.load32_splat(key1 + keys);
    left1 = multiplyAdd(key, left, left1);
    right1 = multiplyAdd(key, right, right1);
    key = v128.load32_splat(key2 + keys);
    left2 = multiplyAdd(key, left, left2);
    right2 = multiplyAdd(key, right, right2);
    key = v128.load32_splat(key3 + keys);
    left3 = multiplyAdd(key, left, left3);
    right3 = multiplyAdd(key, right, right3);
    queries += LANE_BYTES;
    keys += 4;
  } while (keys < end);
  storeLanes(scores, left0, right0);
  storeLanes(scores + LANE_BYTES, left1, right1);
  storeLanes(scores + 2 * LANE_BYTES, left2, right2);
  storeLanes(scores + 3 * LANE_BYTES, left3, right3);
}

/** The softmax of four lanes' scores, but for the division. Returns their totals. */
function weigh(scores: u32, entries: u32, count: u32, laneBits: v128, cap: f32): v128 {
  const end = scores + count * LANE_BYTES;
  let highest = splat(-f32.MAX_VALUE);
  for (let at = scores; at < end; at += LANE_BYTES, entries += ENTRY_BYTES) {
    const isSeen = i32x4.eq(v128.and(v128.load32_splat(entries, 4), laneBits), laneBits);
    const score = v128.bitselect(cap ? capped(v128.load(at), cap) : v128.load(at), splat(-Infinity), isSeen);
    highest = f32x4.pmax(highest, score);
    v128.store(at, score);
  }
  let total = splat(0);
  for (let at = scores; at < end; at += LANE_BYTES) {
    const below = f32x4.sub(v128.load(at), highest);
    const weight = v128.andnot(exp(below), f32x4.lt(below, splat(-LARGEST_EXPONENT)));
    total = f32x4.add(total, weight);
    v128.store(at, weight);
  }
  return total;
}

function addFourChannels(weights: u32, entries: u32, end: u32, values: u32, sums: u32): void {
  // prettier-ignore
  let left0 = v128.load(sums), right0 = v128.load(sums, 16), left1 = v128.load(sums, 32), right1 = v128.load(sums, 48);
  // prettier-ignore
  let left2 = v128.load(sums, 64), right2 = v128.load(sums, 80), left3 = v128.load(sums, 96), right3 = v128.load(sums, 112);
  do {
    const at = load<u32>(entries) + values;
    const left = v128.load(weights);
    const right = v128.load(weights, 16);
    let value = v128.load32_splat(at);
    left0 = multiplyAdd(value, left, left0);
    right0 = multiplyAdd(value, right, right0);
    value = v128.load32_splat(at, 4);
    left1 = multiplyAdd(value, left, left1);
    right1 = multiplyAdd(value, right, right1);
    value = v128.load32_splat(at, 8);
    left2 = multiplyAdd(value, left, left2);
    right2 = multiplyAdd(value, right, right2);
    value = v128.load32_splat(at, 12);
    left3 = multiplyAdd(value, left, left3);
    right3 = multiplyAdd(value, right, right3);
    weights += LANE_BYTES;
    entries += ENTRY_BYTES;
  } while (entries < end);
  storeLanes(sums, left0, right0);
  storeLanes(sums + LANE_BYTES, left1, right1);
  storeLanes(sums + 2 * LANE_BYTES, left2, right2);
  storeLanes(sums + 3 * LANE_BYTES, left3, right3);
}

/** Queries are counted row by row, and in a row through the `group` that shares the key head. */
function placeOfQuery(query: u32, head: u32, group: u32, width: u32, stride: u32): u32 {
  return (query / group) * stride + (head * group + (query % group)) * width * 4;
}

/** `lists` begins with each tile's offset and number of entries, which is a multiple of `KEYS_AT_ONCE`. */
// prettier-ignore
export function attend(
  part: u32, scratch: u32,
  x: u32, rows: u32, stride: u32, group: u32, width: u32,
  lists: u32, keys: u32, values: u32, scale: f32, cap: f32, out: u32,
): void {
  const tiles = (rows * group + LANES - 1) / LANES;
  const head = part / tiles;
  const first = (part % tiles) * LANES;
  const lanes = min<u32>(LANES, rows * group - first);
  const entries = lists + load<u32>(lists + (part % tiles) * 8);
  const count = load<u32>(lists + (part % tiles) * 8, 4);
  const ofHead = head * PAGE_TOKENS * width * 4;
  // The queries, channel by channel. The sums take their place later.
  const channels = scratch + LANE_BYTES;
  const scores = channels + (width + 3) * LANE_BYTES;

  for (let lane: u32 = 0; lane < <u32>LANES; lane++) {
    const query = x + placeOfQuery(first + min(lane, lanes - 1), head, group, width, stride);
    for (let channel: u32 = 0; channel < width; channel++) {
      store<f32>(channels + channel * LANE_BYTES + lane * 4, scale * load<f32>(query + channel * 4));
    }
  }
  for (let key: u32 = 0; key < count; key += KEYS_AT_ONCE) {
    scoreFourKeys(channels, width, entries + key * ENTRY_BYTES, keys + ofHead, scores + key * LANE_BYTES);
  }
  v128.store(scratch, weigh(scores, entries, count, i32x4(1, 2, 4, 8), cap));
  v128.store(scratch, weigh(scores + 16, entries, count, i32x4(16, 32, 64, 128), cap), 16);

  for (let at = channels; at < scores; at += 16) v128.store(at, splat(0));
  for (let key: u32 = 0; key < count; key += VALUES_AT_ONCE) {
    const end = entries + min<u32>(count, key + VALUES_AT_ONCE) * ENTRY_BYTES;
    for (let channel: u32 = 0; channel < width; channel += 4) {
      const sums = channels + channel * LANE_BYTES;
      addFourChannels(scores + key * LANE_BYTES, entries + key * ENTRY_BYTES, end, values + ofHead + channel * 4, sums);
    }
  }
  for (let lane: u32 = 0; lane < lanes; lane++) {
    const to = out + placeOfQuery(first + lane, head, group, width, stride);
    const share = <f32>1 / load<f32>(scratch + lane * 4);
    for (let channel: u32 = 0; channel < width; channel++) {
      store<f32>(to + channel * 4, share * load<f32>(channels + channel * LANE_BYTES + lane * 4));
    }
  }
}
