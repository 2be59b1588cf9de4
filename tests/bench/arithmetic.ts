/** A workload's arithmetic after prefix sharing, counted from its real tokens. A multiply-add is two operations. */
import { nodeFiles } from '../../src/cli/node-platform';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { arithmeticOfModel } from '../../src/engine/cost/arithmetic';
import { FIRST_VECTOR } from '../../src/engine/backend';
import { compareTokens } from '../../src/engine/packing';
import { openEncoder } from '../../src/engine/text/encoder';
import { imagePrompt } from '../../src/engine/vision/tiles';
import { sum } from '../../src/common/numbers';
import { imagesIn } from '../../src/requests/requests';
import { inspectStudy } from '../../src/run/stages/inspect';
import { checkStudy } from '../../src/study/parse';
import { pack } from '../support/models/passes';
import { ROOT, scratch } from '../support/paths';

/** Any length gives the same count. */
const PASS_TOKENS = 512;

/** A study's first checkpoint, and by task's name each item's request. */
async function inspect(study) {
  const { sources } = nodeFiles(ROOT, scratch());
  const [stage] = await inspectStudy(checkStudy(study, 'study', BENCHMARK_NAMES), sources);
  const requests = stage.tasks.map(({ keys, requests }, task) => [
    study.tasks[task].name,
    keys.map(([key]) => requests.get(key)),
  ]);
  return { stage, requests: Object.fromEntries(requests) };
}

/** The prompt, the reference's answer, and the token that ends it. Each image has tokens of its own. */
function answered(request, answer: string, encoder, vision, images: string[]) {
  let { context } = request;
  if (request.image) context = imagePrompt(context, { rows: 0, columns: 0 }, vision.processor);
  const prompt = encoder
    .prompt({ ...request, context })
    .tokens.map((token) => (token === vision?.imageToken ? FIRST_VECTOR + images.indexOf(request.image) : token));
  const generated = [...encoder.tokenizer.encode(answer), encoder.tokenizer.prefix].slice(0, request.maxTokens);
  return { tokens: [...prompt, ...generated], firstScored: prompt.length };
}

/** By task's name, for one stage. An image's tower counts in the first task that shows it. */
export async function arithmeticOf({ study, expected }) {
  const { stage, requests } = await inspect(study);
  const [{ model }, { blueprint, read }] = [stage.assembly, stage.checkpoint];
  const encoder = await openEncoder(blueprint.tokenizer, read, model);
  const { perToken, perPair, perPrediction, images: costs } = arithmeticOfModel(model, blueprint.processor);
  const encoded = new Set<string>();

  const counts = study.tasks.map(({ name }, task) => {
    const images = imagesIn(requests[name]);
    const sequences = requests[name].flatMap((request, item) =>
      request.kind === 'generation'
        ? answered(request, expected[0][task][item].text, encoder, model.vision, images)
        : encoder.request(request).texts.flatMap(({ sequences }) => sequences),
    );
    const passes = pack(
      sequences.sort((a, b) => compareTokens(a.tokens, b.tokens)),
      PASS_TOKENS,
    );
    const positions = passes.flatMap(({ positions }) => positions);
    const headRows = sum(passes.map(({ predictions }) => new Set(predictions.map(({ row }) => row)).size));
    const tiles = images.filter((image) => !encoded.has(image) && encoded.add(image));
    const products =
      sum(positions.map((position) => perToken + (position + 1) * perPair)) +
      headRows * perPrediction +
      tiles.length * costs.whole.products;
    return [name, { tokens: positions.length, operations: 2 * products }];
  });
  return Object.fromEntries(counts);
}
