// This module formats numbers, times and names for people to read.

import { now } from "./api.js";

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];
const CHANNEL_NAMES = { r: "Red", g: "Green", b: "Blue", a: "Alpha" };
const FORMAT_NAMES = {
  lmdb: "LMDB",
  leveldb: "LevelDB",
  hdf5: "HDF5",
  npy: "NumPy .npy",
  npz: "NumPy .npz",
  net: "Caffe net",
  several: "Several sources",
  windows: "Window file",
};

export const count = (number) => Math.round(number).toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const decimal = (number, digits = 6) => String(Number(number.toPrecision(digits)));
export const signed = (text) => (text.startsWith("-") || text === "0" ? text : `+${text}`);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const shapeText = (shape) => shape.join(" × ");

// A request's source is one path, or a list of them.
export const sourceText = (source) => [source].flat().join(", ");

// The form's field holds one line, so a list of paths is written as a pattern with braces.
export function sourcePattern(source) {
  if (!Array.isArray(source)) return source;
  const escaped = source.map((path) => (path.includes("{") ? path : path.replace(/[,\\]/g, "\\$&")));
  return source.length > 1 ? `{${escaped.join(",")}}` : source[0];
}

export function baseName(source) {
  const [path, ...others] = [source].flat();
  const name = path.split("/").findLast(Boolean) ?? path;
  return others.length ? `${name} and ${others.length} more` : name;
}

export function kindText({ format, layout }) {
  const name = FORMAT_NAMES[format] ?? capital(format);
  return layout ? `${name} (${layout})` : name;
}

export const orderText = (order) =>
  ({ gray: "Grey", unknown: "Unknown" })[order] ?? order.toUpperCase();

export function channelName(order, index) {
  if (order === "gray") return "Grey";
  return order === "unknown" ? `Channel ${index}` : CHANNEL_NAMES[order[index]];
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(size || 1) / 3));
  return `${decimal(size / 1000 ** power, 3)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.max(1, Math.round(seconds * 1000))}\u00a0ms`;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${decimal(seconds / size, 2)}\u00a0${unit}`;
}

/** Returns "5 min ago" or "in 2 h". It shows no seconds, so that lists do not flicker. */
export function relative(time) {
  const ahead = (Date.parse(time) - now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  if (!unit) return ahead > 2 ? "in under a minute" : "just now";
  const amount = `${Math.round(Math.abs(ahead) / size)} ${unit}`;
  return ahead > 0 ? `in ${amount}` : `${amount} ago`;
}

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
