import { onTestFinished } from 'vitest';
import { launch, openPage } from './chromium';
import { serve } from '../command';

/** A new browser on a new server, both closed when the test ends. */
export async function visit(args: string[] = [], ending = '') {
  const [server, context] = [await serve(args), await launch({ webgpu: ending.includes('webgpu') })];
  onTestFinished(async () => void (await Promise.all([context.close(), server.close()])));
  return openPage(context, server.url + ending);
}
