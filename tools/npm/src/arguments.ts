/** Holds the API's arguments to their types, for callers without TypeScript. */
import type { ConvertOptions } from "./index.js";

interface Kind {
  name: string;
  fits: (value: unknown) => boolean;
}

const isText = (value: unknown): boolean => typeof value === "string";
const isBytes = (value: unknown): boolean => value instanceof Uint8Array;
const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";
const isSizes = (value: unknown): boolean =>
  Array.isArray(value) && value.every((size) => size === null || Number.isInteger(size));

const TEXT: Kind = { name: "a string", fits: isText };
const TEXTS: Kind = {
  name: "an array of strings",
  fits: (value) => Array.isArray(value) && value.every(isText),
};
const SOURCE: Kind = {
  name: "a path as a string, a Uint8Array, or an object of Uint8Arrays",
  fits: (value) =>
    isText(value) || isBytes(value) || (isRecord(value) && Object.values(value).every(isBytes)),
};
const KINDS: Record<keyof ConvertOptions, Kind> = {
  calibration: SOURCE,
  flags: TEXTS,
  format: {
    name: '"tflite" or "litertlm"',
    fits: (value) => value === "tflite" || value === "litertlm",
  },
  inputs: TEXTS,
  maxError: { name: 'a string such as "2%"', fits: isText },
  onProgress: { name: "a function", fits: (value) => typeof value === "function" },
  outputs: TEXTS,
  quantize: TEXT,
  shapes: {
    name: "an object of arrays of integers and nulls",
    fits: (value) => isRecord(value) && Object.values(value).every(isSizes),
  },
  signature: TEXT,
  target: TEXT,
};

/** Says what is wrong, if anything is. */
export function mistakeIn(model: unknown, options: unknown): string | undefined {
  if (!SOURCE.fits(model)) return `the model has to be ${SOURCE.name}`;
  if (!isRecord(options)) return "the options have to be an object";
  const kinds = new Map(Object.entries(KINDS));
  for (const [key, value] of Object.entries(options)) {
    const kind = kinds.get(key);
    if (!kind) return `there is no option "${key}"; any flag of the command line goes in "flags"`;
    if (value !== undefined && !kind.fits(value)) return `"${key}" has to be ${kind.name}`;
  }
  return undefined;
}
