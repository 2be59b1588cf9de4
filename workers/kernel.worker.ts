import { help, type HelperOrder } from '../src/engine/wasm/helper';

addEventListener('message', ({ data }: MessageEvent<HelperOrder>) => {
  postMessage('started');
  help(data);
});
