import { ESLint } from 'eslint';
import { expect, test } from 'vitest';
import { ROOT } from './support/paths';

const eslint = new ESLint({ cwd: ROOT });

test.each([
  ['src/benchmarks/language/x.ts', "export * from '../../study/study';", true],
  ['src/engine/onnx/x.ts', "export * from '../../data/files';", true],
  ['src/store/x-node.ts', "export * from 'node:fs';", true],
  ['src/study/x.ts', "export * from '../requests/requests';", false],
  ['src/engine/onnx/x.ts', "import '../../store/responses';", false],
  ['src/metrics/x.ts', "await import('../run/run');", false],
  ['src/ui/x.svelte', "<script>import '../cli/table';</script>", false],
  ['src/cli/x.ts', "import '../ui/files';", false],
  ['src/run/x.ts', "import 'node:fs';", false],
  ['src/run/x.ts', "import '../data/disk-node';", false],
  ['src/scoring/x.ts', "document.title = '';", false],
  ['src/run/x.ts', "import '../lessons/cuts';", false],
  ['src/models/x.ts', "import '../engine/engine';", false],
  ['src/common/x.ts', "import '../study/study';", false],
])('in %s, %s is allowed: %s', async (filePath, code, isAllowed) => {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(
    isAllowed ? [] : [expect.stringMatching(/^no-restricted|allowed-folders/)],
  );
});

test.each([
  ['src/common/words.ts', "export type { SizeLimit } from './limits';", 'common/limits.ts → common/words.ts'],
  ['src/ui/parts/Notice.svelte', "<script>import '../App.svelte';</script>", 'ui/App.svelte → '],
])('an import that closes a circle is refused in %s', async (filePath, code, chain) => {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  expect(messages).toMatchObject([{ ruleId: 'imports/no-circle', message: expect.stringContaining(chain) }]);
});
