// This module loads and paints a mean image. It has one plane for each channel, in stored order.

import { fetchFile } from "../core/api.js";

// A larger mean takes too long to fetch as floats, so the page uses mean.png instead.
const MAX_EXACT_VALUES = 2 ** 23;

export const isColor = (channels) => channels === 3 || channels === 4;

/** Returns the `planes`, and the value of `white` in them where that is known. */
export async function loadPlanes({ id, result }, signal) {
  const [channels, height, width] = result.shape;
  const [size, files] = [height * width, `v1/jobs/${id}/files`];
  if (channels * size > MAX_EXACT_VALUES) {
    return fromPicture(await fetchFile(`${files}/mean.png`, signal), result);
  }
  // The file ends with its values, as little-endian float32.
  const file = await fetchFile(`${files}/mean.npy`, signal);
  const values = new Float32Array(await file.slice(-4 * channels * size).arrayBuffer());
  const plane = (_, index) => values.subarray(index * size, (index + 1) * size);
  return { planes: Array.from({ length: channels }, plane), white: result.value_max };
}

async function fromPicture(file, { shape: [channels, height, width], channel_order: order }) {
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(await createImageBitmap(file), 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const offsets = !isColor(channels) ? [0] : order.startsWith("rgb") ? [0, 1, 2] : [2, 1, 0];
  const plane = (offset) => new Uint8Array(width * height).map((_, at) => data[4 * at + offset]);
  return { planes: offsets.map(plane), white: 255, isPicture: true };
}

export function average(planes) {
  const mean = new Float64Array(planes[0].length);
  for (const plane of planes) {
    for (let at = 0; at < mean.length; at++) mean[at] += plane[at] / planes.length;
  }
  return mean;
}

export function range(planes) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const plane of planes) {
    for (const value of plane) {
      if (value < least) least = value;
      if (value > greatest) greatest = value;
    }
  }
  return [least, greatest];
}

/** Paints one plane in grey, or three as red, green and blue. */
export function paint(canvas, planes, [black, white]) {
  const picture = new ImageData(canvas.width, canvas.height);
  const { data } = picture;
  data.fill(255);
  for (const offset of [0, 1, 2]) {
    const plane = planes[offset] ?? planes[0];
    for (let at = 0; at < plane.length; at++) {
      data[4 * at + offset] = white > black ? (255 * (plane[at] - black)) / (white - black) : 128;
    }
  }
  canvas.getContext("2d").putImageData(picture, 0, 0);
}
