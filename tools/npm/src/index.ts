/** liteconv for Node. Each call keeps its thread busy, so a server makes it in a worker. */
import { mistakeIn } from "./arguments.js";
import { Buffers, contentOf, modelsAmong } from "./buffers.js";
import { call, type Diagnostic, type Outcome, type Progress } from "./events.js";
import type { Inspection } from "./inspection.js";
import { loadProgram, NodeSystem } from "./node.js";
import { asWord, flag, flagsOf, type Options } from "./options.js";
import type { Files } from "./system.js";

export type { Diagnostic, Progress } from "./events.js";
export type { Inspection, Port } from "./inspection.js";

/** A path, a file's content, or the files of a folder by their paths within it. */
export type Source = string | Uint8Array | Record<string, Uint8Array>;

export interface ConvertOptions extends Options {
  /** Typical inputs: NumPy arrays, a folder of images, or a language model's text. */
  calibration?: Source;
  /** "litertlm" bundles a language model with its tokenizer. */
  format?: "tflite" | "litertlm";
  onProgress?: (progress: Progress) => void;
}

export interface Converted {
  bytes: Uint8Array;
  /** How often each builtin op occurs. */
  ops: Record<string, number>;
  minRuntimeVersion: string;
  /** Warnings and notes, such as the error of quantization. */
  diagnostics: Diagnostic[];
}

/** The model or an option was refused. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: string;
  /** The source's node; empty if it is about no one node. */
  readonly node: string;

  constructor({ code, node, message }: Diagnostic) {
    super(message);
    this.code = code;
    this.node = node;
  }
}

// The folder that stands for buffers among the disk's paths.
const MEMORY = "/(memory)";

function wrongOption(message: string): Refusal {
  return new Refusal({ code: "invalid-option", severity: "error", node: "", message });
}

function checkArguments(model: Source, options: ConvertOptions): void {
  const mistake = mistakeIn(model, options);
  if (mistake !== undefined) throw wrongOption(mistake);
}

function beside(buffers: Files, disk: Files): Files {
  const at = (path: string): Files => (path.startsWith(MEMORY) ? buffers : disk);
  return {
    status: (path) => at(path).status(path),
    list: (path) => at(path).list(path),
    resolve: (path) => at(path).resolve(path),
    destination: (path) => at(path).destination(path),
    isStandardOutput: (path) => at(path).isStandardOutput(path),
    read(path, into) {
      at(path).read(path, into);
    },
    replace(path, content) {
      at(path).replace(path, content);
    },
    undo(path) {
      at(path).undo(path);
    },
  };
}

/** Gives the path by which the program finds `source`. */
function mount(buffers: Buffers, role: string, source: Source): string {
  if (typeof source === "string") return asWord(source);
  const root = `${MEMORY}/${role}`;
  for (const [path, bytes] of Object.entries(
    source instanceof Uint8Array ? { "": source } : source,
  )) {
    buffers.put(`${root}/${path}`, contentOf(bytes));
  }
  return root;
}

function mountModel(buffers: Buffers, model: Source): string {
  const root = mount(buffers, "model", model);
  if (typeof model === "string" || model instanceof Uint8Array) return root;
  const found = modelsAmong(Object.keys(model));
  if (found.length === 1) return `${root}/${found.join()}`;
  throw wrongOption(`the files have to hold one model, not ${found.length}: ${found.join(", ")}`);
}

async function succeed(
  command: string[],
  model: Source,
  options: ConvertOptions,
  buffers: Buffers,
): Promise<Outcome> {
  const samples = options.calibration && mount(buffers, "calibration", options.calibration);
  const words = [
    ...command,
    mountModel(buffers, model),
    ...flag("--calibration", samples),
    ...flagsOf(options),
  ];
  const node = new NodeSystem();
  try {
    const outcome = await call(
      await loadProgram(),
      words,
      beside(buffers, node),
      options.onProgress,
      node,
    );
    if (outcome.error) throw new Refusal(outcome.error);
    return outcome;
  } finally {
    node.cleanUp();
  }
}

/** Gives the converted file's bytes, or throws a Refusal. */
export async function convert(model: Source, options: ConvertOptions = {}): Promise<Converted> {
  checkArguments(model, options);
  const buffers = new Buffers();
  const output = `${MEMORY}/result.${options.format ?? "tflite"}`;
  const { summary, diagnostics } = await succeed(
    ["convert", "-o", output],
    model,
    options,
    buffers,
  );
  const bytes = buffers.written.get(output);
  if (!bytes || !summary) throw wrongOption("with these flags, nothing is converted");
  return { bytes, ops: summary.ops, minRuntimeVersion: summary.min_runtime_version, diagnostics };
}

/** Tells what a model holds. One that cannot be converted has a `refusal`. */
export async function inspect(model: Source, options: ConvertOptions = {}): Promise<Inspection> {
  checkArguments(model, options);
  const { printed } = await succeed(["inspect", "--json"], model, options, new Buffers());
  return JSON.parse(printed) as Inspection;
}
