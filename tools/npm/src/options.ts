/** A conversion's options, and the flags that they stand for. */

export interface Options {
  target?: "cpu" | "gpu" | "micro";
  quantize?: "float16" | "dynamic" | "int8" | "int16x8" | "int4" | "auto";
  /** Such as "2%". */
  maxError?: string;
  /** By input, its sizes. Null leaves a size free. */
  shapes?: Record<string, readonly (number | null)[]>;
  /** Where to cut the graph. */
  inputs?: readonly string[];
  outputs?: readonly string[];
  signature?: string;
  /** Any other flags of the command line, one word an item. */
  flags?: readonly string[];
}

/** A value that starts with a dash would pass for a flag, unless it is joined to its own. */
export function flag(name: string, value: string | undefined): string[] {
  if (value === undefined || value === "") return [];
  return value.startsWith("-") ? [`${name}=${value}`] : [name, value];
}

export function flagsOf(options: Options): string[] {
  const shapes = Object.entries(options.shapes ?? {}).map(
    ([name, sizes]) => `${name}=${sizes.map((size) => size ?? "?").join()}`,
  );
  return [
    ...flag("--target", options.target),
    ...flag("--quantize", options.quantize),
    ...flag("--max-error", options.maxError),
    ...shapes.flatMap((shape) => flag("--shape", shape)),
    ...flag("--inputs", options.inputs?.join()),
    ...flag("--outputs", options.outputs?.join()),
    ...flag("--signature", options.signature),
    ...(options.flags ?? []),
  ];
}

/** A path as a word that is no flag. */
export function asWord(path: string): string {
  return path.startsWith("-") ? "./" + path : path;
}
