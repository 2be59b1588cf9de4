/** Has the command line write onnxruntime's profiles, its kernels' times and a CPU profile into a folder. */
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { join } from 'node:path';
import process from 'node:process';
import { isMainThread } from 'node:worker_threads';
import { timeKernels } from './kernels.js';

export async function profileInto(folder) {
  if (!isMainThread) return;
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const { InferenceSession } = await import('onnxruntime-node');
  const create = InferenceSession.create.bind(InferenceSession);
  const open = new Set();
  let made = 0;
  InferenceSession.create = async (model, options) => {
    const profileFilePrefix = join(folder, `ort-${made++}`);
    const session = await create(model, { ...options, enableProfiling: true, profileFilePrefix });
    const release = session.release.bind(session);
    session.release = () => (open.delete(session) && session.endProfiling(), release());
    open.add(session);
    return session;
  };

  const [kernels, inspector] = [timeKernels(), new Session()];
  inspector.connect();
  inspector.post('Profiler.enable');
  inspector.post('Profiler.start');
  process.on('exit', () => {
    inspector.post('Profiler.stop', (_, { profile }) => {
      writeFileSync(join(folder, 'own.json'), JSON.stringify({ kernels: [...kernels], profile }));
    });
    for (const session of open) session.endProfiling();
  });
}
