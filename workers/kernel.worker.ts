import { help, type HelperOrder } from '../src/engine/cpu/helper';

addEventListener('message', ({ data }: MessageEvent<HelperOrder>) => {
  postMessage('started');
  help(data);
});
