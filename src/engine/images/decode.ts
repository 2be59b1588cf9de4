/** This folder gives images the pixels that transformers would see: upright, in RGB, and with a white background. */
import type { Bytes } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { blank, upright, type Picture } from './picture';

export const MOST_PIXELS = 64e6;
const MEND = 'Save it again as RGB JPEG, PNG or WebP.';

function onWhite({ width, height, data }: ImageData): Picture {
  const picture = blank(width, height);
  for (let from = 0, to = 0; from < data.length; from += 4) {
    const alpha = data[from + 3]!;
    for (let channel = 0; channel < 3; channel++) {
      picture.data[to++] = (data[from + channel]! * alpha) / 255 + 255 - alpha;
    }
  }
  return picture;
}

export async function decodeImage(bytes: Bytes): Promise<Picture> {
  const { DECODERS, readTags } = await import('./codecs');
  const file = bytes.slice().buffer;
  let picture: Picture | undefined;
  try {
    const tags = readTags(file);
    const [width, height] = [tags['Image Width'] ?? tags.ImageWidth, tags['Image Height'] ?? tags.ImageHeight];
    const isTooLarge = Number(width?.value) * Number(height?.value) > MOST_PIXELS;
    const decode = DECODERS[tags.FileType?.value ?? ''];
    if (!decode) throw new Error(`its format is ${tags.FileType?.description ?? 'unknown'}`);
    if (!isTooLarge) picture = upright(onWhite(await decode(file)), Number(tags.Orientation?.value));
  } catch (error) {
    throw new InputError(`the image cannot be decoded (${messageOf(error).replace(/\.$/, '')}). ${MEND}`);
  }
  if (!picture) throw new InputError(`the image is past the limit of ${MOST_PIXELS / 1e6} megapixels. Scale it down.`);
  return picture;
}
