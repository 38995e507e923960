/** Joins the page's controls to what they do. */
import { activate } from "../../cli/view.js";
import type { Inspection } from "../../npm/src/inspection.js";
import { asWord } from "../../npm/src/options.js";
import { cancel, start, type Tools } from "./activity.js";
import { byId, element } from "./dom.js";
import {
  offerShapes,
  readChoices,
  setModelFiles,
  setSamples,
  showCommand,
  showShapeFields,
} from "./form.js";
import { droppedFiles, onPick, type Picked } from "./picking.js";
import { runOnLiteRt } from "./trial.js";

const VIEW = "(view).html";
const download = byId("download", HTMLAnchorElement);
// Whether a conversion has begun with the options as they stand.
let isConverted = false;

function clearResult(): void {
  isConverted = false;
  element("result").hidden = element("runs").hidden = element("source").hidden = true;
  element("run").onclick = null;
  element("view").replaceChildren();
  URL.revokeObjectURL(download.href);
}

/** A file that other options made would pass for the one that the command beside it makes. */
function dropOutdatedResult(): void {
  if (!isConverted) return;
  cancel();
  clearResult();
  element("status").textContent = "The options have changed; convert again.";
}

function chooseSamples(files: Picked): void {
  setSamples(files);
  dropOutdatedResult();
}

/** The program has escaped the names in it, and the page's policy would run no script of its. */
function showView(html: Uint8Array | undefined): void {
  const [fragment = ""] =
    /<div class="view">.*(?=<\/main>)/s.exec(new TextDecoder().decode(html)) ?? [];
  element("view").innerHTML = fragment;
  activate(element("view"));
}

async function inspect(tools: Tools): Promise<string> {
  clearResult();
  offerShapes({ file: null, source: null });
  tools.say("Reading the model…");
  const { model, files } = readChoices();
  const { printed, written } = await tools.liteconv(
    ["inspect", asWord(model), "--json", "--html", VIEW],
    files,
  );
  offerShapes(JSON.parse(printed) as Inspection);
  element("source").hidden = false;
  showView(written.get(VIEW));
  return "Choose options, and convert.";
}

async function convert(tools: Tools): Promise<string> {
  clearResult();
  isConverted = true;
  tools.say("Converting…");
  const choices = readChoices();
  const started = performance.now();
  const { written } = await tools.liteconv(
    [...choices.words, ...choices.shapes, "--html", VIEW],
    choices.files,
  );
  const seconds = (performance.now() - started) / 1000;
  const bytes = written.get(asWord(choices.output)) ?? new Uint8Array();
  download.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  download.download = choices.output;
  download.textContent = `Download ${choices.output}`;
  element("run").hidden = !choices.output.endsWith(".tflite");
  element("run").onclick = () => start((next) => runOnLiteRt(next, choices, bytes));
  element("result").hidden = false;
  showView(written.get(VIEW));
  return `Converted in ${seconds.toFixed(3)} s.`;
}

function open(files: Picked | Promise<Picked>): void {
  start(async (tools) => {
    const arrived = await files;
    tools.say("Reading the model…");
    setModelFiles(arrived);
    return inspect(tools);
  });
}

async function fetched(name: string): Promise<Picked> {
  const reply = await fetch(`sample/${name}`);
  if (!reply.ok) throw new Error(`${name} could not be loaded`);
  return new Map([[name, await reply.blob()]]);
}

async function trySample(tools: Tools): Promise<string> {
  const [model, samples] = await Promise.all([fetched("shapes.onnx"), fetched("shapes.npy")]);
  tools.say("Reading the model…");
  setModelFiles(model);
  await inspect(tools);
  byId("quantize", HTMLSelectElement).value = "int8";
  setSamples(samples);
  return convert(tools);
}

for (const button of document.querySelectorAll<HTMLElement>("[data-opens]")) {
  button.addEventListener("click", () => element(button.dataset["opens"] ?? "").click());
}
for (const kind of ["files", "folder"]) {
  onPick(byId(`model-${kind}`, HTMLInputElement), open);
  onPick(byId(`sample-${kind}`, HTMLInputElement), chooseSamples);
}
element("sample").addEventListener("click", () => start(trySample));
element("no-samples").addEventListener("click", () => {
  chooseSamples(new Map());
  element("samples").querySelector("button")?.focus();
});
element("model").addEventListener("change", () => start(inspect));
element("inputs").addEventListener("input", showShapeFields);
element("options").addEventListener("input", () => {
  showCommand();
  dropOutdatedResult();
});
element("options").addEventListener("submit", (event) => {
  event.preventDefault();
  start(convert);
});
element("cancel").addEventListener("click", cancel);
element("copy").addEventListener("click", () => {
  getSelection()?.selectAllChildren(element("command"));
  // Only a secure page has a clipboard. On any other, the command stays selected.
  if (!isSecureContext) return;
  void navigator.clipboard.writeText(element("command").textContent).then(() => {
    element("status").textContent = "Copied the command.";
  });
});

// A file dropped anywhere on the page would otherwise replace it.
addEventListener("dragover", (event) => {
  event.preventDefault();
  element("drop").classList.add("over");
});
addEventListener("dragleave", () => element("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  element("drop").classList.remove("over");
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const files = droppedFiles(event.dataTransfer);
  if (event.target instanceof Node && element("samples").contains(event.target))
    void files.then(chooseSamples);
  else open(files);
});
