/**
 * Loaded into the command line before its own code. KILL_AT is `[phase, count, share]`: the process sends itself SIGKILL
 * at that phase's count-th step on disk. If the step is a write, that share of its bytes is written first.
 */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const [phase, count, share] = JSON.parse(process.env.KILL_AT);
const { appendFileSync } = fs;
let [steps, isLoading] = [0, false];

const say = process.stderr.write.bind(process.stderr);
process.stderr.write = (line, ...rest) => {
  if (line.includes('%')) isLoading = line.includes('Loading');
  return say(line, ...rest);
};

function phaseOf(name, path) {
  if (name === 'open') return isLoading && path.includes('/blobs/') && 'loading';
  if (path.includes('/responses-1/')) return 'scoring';
  if (path.includes('/models--')) return /\/blobs\/\w{64}/.test(path) ? 'weights' : 'small files';
  return /\/(out|export)\/[^/]+$/.exec(path)?.[1];
}

for (const [module, name] of [
  [fs, 'appendFileSync'],
  ...['open', 'appendFile', 'writeFile', 'rename', 'symlink'].map((name) => [fs.promises, name]),
]) {
  const original = module[name];
  module[name] = (path, content, ...rest) => {
    if (phaseOf(name, String(name === 'symlink' ? content : path)) === phase && ++steps === count) {
      if (name.includes('File')) {
        const bytes = Buffer.from(content);
        appendFileSync(path, bytes.subarray(0, bytes.length * share), { flag: name === 'writeFile' ? 'w' : 'a' });
      }
      process.kill(process.pid, 'SIGKILL');
    }
    return original(path, content, ...rest);
  };
}
syncBuiltinESMExports();
