/** The options that the visitor has chosen, as a command and its files. */
import { modelsAmong } from "../../npm/src/buffers.js";
import type { Inspection } from "../../npm/src/inspection.js";
import { asWord, flag, flagsOf } from "../../npm/src/options.js";
import { byId, element, make } from "./dom.js";
import type { Picked } from "./picking.js";

export interface Choices {
  files: Picked;
  model: string;
  output: string;
  /** The samples' path among `files`; empty if there are none. */
  samples: string;
  /** The flags that cut the graph. */
  cuts: string[];
  /** The flags that fix sizes. */
  shapes: string[];
  /** What follows `liteconv`, but for `shapes`. */
  words: string[];
}

const modelField = byId("model", HTMLSelectElement);
let modelFiles: Picked = new Map();
let sampleFiles: Picked = new Map();
// By input, the sizes that the model gives it, as typed in a field.
let offeredSizes = new Map<string, string>();

const selected = (id: string): string => byId(id, HTMLSelectElement).value;
const typed = (id: string): string => byId(id, HTMLInputElement).value.trim();
const namesIn = (id: string): string[] =>
  typed(id)
    .split(/\s*,\s*/)
    .filter(Boolean);
const shapeFields = (): HTMLInputElement[] => [...element("shapes").querySelectorAll("input")];

/** The one file or folder that holds all of them, if there is one. */
function rootOf(files: Picked): string | undefined {
  const roots = new Set([...files.keys()].map((path) => path.split("/")[0]));
  return roots.size === 1 ? [...roots][0] : undefined;
}

function samplesBesideModel(): [string, Picked] {
  if (sampleFiles.size === 0) return ["", sampleFiles];
  const root = rootOf(sampleFiles);
  const taken = new Set([...modelFiles.keys()].map((path) => path.split("/")[0]));
  if (root !== undefined && !taken.has(root)) return [root, sampleFiles];
  let folder = "samples";
  while (taken.has(folder)) folder += "_";
  const moved = new Map([...sampleFiles].map(([path, file]) => [`${folder}/${path}`, file]));
  return [root === undefined ? folder : `${folder}/${root}`, moved];
}

function outputFor(model: string): string {
  const name = model === "." ? "model" : model.replace(/.*\//s, "");
  const isFolder = !modelFiles.has(model);
  const stem = isFolder ? name : name.replace(/(.)\.[^.]*$/, "$1");
  const isChat = isFolder
    ? modelFiles.has(`${model}/tokenizer.json`.replace(/^\.\//, ""))
    : name.endsWith(".litertlm");
  const extension = isChat ? ".litertlm" : ".tflite";
  return stem + (modelFiles.has(stem + extension) ? "-converted" : "") + extension;
}

export function readChoices(): Choices {
  const model = modelField.value;
  const output = outputFor(model);
  const [samples, beside] = samplesBesideModel();
  const [target, quantize] = [selected("target"), selected("quantize")];
  const cuts = flagsOf({ inputs: namesIn("inputs"), outputs: namesIn("outputs") });
  const shapes = shapeFields()
    .filter((field) => field.value.trim() !== "" && field.value !== field.defaultValue)
    .flatMap((field) =>
      flag(
        "--shape",
        `${field.name}=${field.value.replace(/[\s[\]()]/g, "").replace(/[x×]/g, ",")}`,
      ),
    );
  const words = [
    ...["convert", asWord(model), "-o", asWord(output)],
    ...flag("--target", target),
    ...flag("--quantize", quantize),
    ...flag("--max-error", quantize === "auto" ? typed("max-error") : ""),
    // Without either, samples serve only the run on LiteRT.js.
    ...flag("--calibration", quantize || target === "gpu" ? samples : ""),
    ...cuts,
  ];
  return {
    files: new Map([...modelFiles, ...beside]),
    model,
    output,
    samples,
    cuts,
    shapes,
    words,
  };
}

/** Double quotes work in every common shell, unless the word has what some expand inside them. */
function quoted(word: string): string {
  if (/^[\w./=-]+$/.test(word)) return word;
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

export function showCommand(): void {
  element("budget").hidden = selected("quantize") !== "auto";
  const { words, shapes } = readChoices();
  element("command").textContent = ["liteconv", ...words, ...shapes].map(quoted).join(" ");
}

export function setSamples(files: Picked): void {
  sampleFiles = files;
  element("samples-name").textContent =
    files.size === 0 ? "" : (rootOf(files) ?? `${files.size} files`);
  element("no-samples").hidden = files.size === 0;
  showCommand();
}

export function setModelFiles(files: Picked): void {
  const models = modelsAmong([...files.keys()]);
  if (models.length === 0) throw new Error("there is no model among these files");
  modelFiles = files;
  byId("options", HTMLFormElement).reset();
  modelField.replaceChildren(
    ...models.map((path) => new Option(path === "." ? "These files" : path, path)),
  );
  element("shapes").replaceChildren();
  element("options").hidden = false;
  setSamples(new Map());
}

/** A field for each input that the graph is cut at, or else for those of `offeredSizes`. */
export function showShapeFields(): void {
  const cutAt = namesIn("inputs");
  const typedBefore = new Map(shapeFields().map((field) => [field.name, field.value]));
  const fields = [...(cutAt.length > 0 ? new Set(cutAt) : offeredSizes.keys())].map((name) => {
    const sizes = offeredSizes.get(name) ?? "";
    const field = Object.assign(make("input"), {
      type: "text",
      name,
      defaultValue: sizes,
      value: typedBefore.get(name) ?? sizes,
      placeholder: "As in the model",
    });
    return make(
      "label",
      `Sizes of ${name} (--shape), separated by commas; ? leaves one free`,
      field,
    );
  });
  element("shapes").replaceChildren(...fields);
  showCommand();
}

/** Offers the inputs with a free size, or all if a refusal leaves their sizes unknown. */
export function offerShapes({ file, source }: Pick<Inspection, "file" | "source">): void {
  const free = file?.signatures
    .flatMap(({ inputs }) => inputs)
    .filter(({ shape }) => shape.includes(-1));
  const known = free?.map(
    ({ name, shape }) => [name, shape.map((size) => (size < 0 ? "?" : size)).join(", ")] as const,
  );
  offeredSizes = new Map(known ?? source?.inputs.map((name) => [name, ""] as const));
  element("shapes").replaceChildren();
  showShapeFields();
}
