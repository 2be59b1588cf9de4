/** libjpeg, libwebp and a PNG decoder as WASM. Unlike a browser's decoders, they give PIL's pixels everywhere. */
import decodeJpeg, { init as initJpeg } from '@jsquash/jpeg/decode.js';
import jpegCode from '@jsquash/jpeg/codec/dec/mozjpeg_dec.wasm?url&inline';
import decodePng, { init as initPng } from '@jsquash/png/decode.js';
import pngCode from '@jsquash/png/codec/pkg/squoosh_png_bg.wasm?url&inline';
import decodeWebp, { init as initWebp } from '@jsquash/webp/decode.js';
import webpCode from '@jsquash/webp/codec/dec/webp_dec.wasm?url&inline';
import { once } from '../../data/files';

export { load as readTags } from 'exifreader';

type Init = (module: WebAssembly.Module, options: object) => Promise<void>;

/** The address is decoded by hand, because the page's content security policy forbids fetching `data:` URLs. */
const compiled = (address: string): (() => Promise<WebAssembly.Module>) =>
  once(() => WebAssembly.compile(Uint8Array.from(atob(address.split(',')[1]!), (byte) => byte.charCodeAt(0))));

const [jpeg, png, webp] = [compiled(jpegCode), compiled(pngCode), compiled(webpCode)];

/** Each image gets a new instance, since a broken file leaves one unusable and a large one leaves it large. */
export const DECODERS: Record<string, (file: ArrayBuffer) => Promise<ImageData>> = {
  async jpeg(file) {
    // For a file that is cut off, libjpeg fills the rest with grey and only prints a warning.
    const complaints: string[] = [];
    const printErr = (text: string): number => complaints.push(text);
    await (initJpeg as Init)(await jpeg(), { printErr });
    const decoded = await decodeJpeg(file).catch((error: unknown) => {
      throw complaints.length > 0 ? new Error(complaints.at(-1)) : error;
    });
    if (complaints.some((text) => /premature end/i.test(text))) throw new Error('the file is cut off');
    return decoded;
  },
  async png(file) {
    await initPng(await png());
    return decodePng(file);
  },
  async webp(file) {
    await (initWebp as Init)(await webp(), {});
    return decodeWebp(file);
  },
};
