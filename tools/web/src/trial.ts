/** Runs a converted model on LiteRT.js, and holds it against the source. */
import { asWord, flag, flagsOf } from "../../npm/src/options.js";
import { messageOf } from "../../npm/src/system.js";
import type { Tools } from "./activity.js";
import { element, make } from "./dom.js";
import type { Choices } from "./form.js";
import { Cancelled } from "./remote.js";
import type { Accelerator, Measurement } from "./runner.js";

const RECORDED = "(recorded).npz";
const ACCELERATORS: [Accelerator, string][] = [
  ["wasm", "CPU"],
  ["webgpu", "WebGPU"],
];

function cellsOf({ milliseconds, differences }: Measurement): string[] {
  const [output, worst] = differences.reduce((a, b) => (b[1] > a[1] ? b : a));
  const percent = Number((100 * worst).toPrecision(2)).toLocaleString("en", {
    maximumFractionDigits: 9,
  });
  return [
    milliseconds < 0.1 ? "under 0.1 ms" : `${milliseconds.toFixed(1)} ms`,
    Number.isFinite(worst)
      ? `off by at most ${percent}% of the range of ${output}`
      : `${output} has another shape, or values that are no numbers`,
  ];
}

/** LiteRT.js takes no free sizes. A free batch can stand for 1, but others are the visitor's to give. */
function withBatchOfOne(shapes: Measurement["shapes"]): Measurement["shapes"] {
  const fixed = Object.entries(shapes).map(([name, sizes]): [string, number[]] => {
    if (sizes.lastIndexOf(-1) > 0) {
      throw new Error(
        `LiteRT.js takes no free sizes; give those of ${name} above, and convert again`,
      );
    }
    return [name, sizes.map(Math.abs)];
  });
  return Object.fromEntries(fixed);
}

export async function runOnLiteRt(
  tools: Tools,
  choices: Choices,
  converted: Uint8Array,
): Promise<string> {
  element("runs").hidden = true;
  tools.say("Loading LiteRT.js…");
  const { signature, shapes } = await tools
    .liteRt({ model: converted, accelerator: "wasm" })
    .catch((error: unknown) => {
      if (error instanceof Cancelled) throw error;
      throw new Error(
        `LiteRT.js cannot load the file: ${messageOf(error)}\nIt takes only float32, int32 and uint8 inputs and outputs, where LiteRT on a device takes more.`,
      );
    });
  const hasFreeSize = Object.values(shapes).flat().includes(-1);
  const sizes = hasFreeSize ? flagsOf({ shapes: withBatchOfOne(shapes) }) : choices.shapes;
  const again = hasFreeSize
    ? await tools.liteconv([...choices.words, ...sizes], choices.files)
    : undefined;
  const model = again?.written.get(asWord(choices.output)) ?? converted;
  tools.say("Running the source…");
  const words = [
    ...["run", asWord(choices.model), "--record", "-o", RECORDED],
    ...flag("--samples", choices.samples),
    ...flag("--signature", signature),
    ...sizes,
    ...choices.cuts,
  ];
  const recorded = (await tools.liteconv(words, choices.files)).written.get(RECORDED);
  const input = choices.samples ? "the first sample" : "random inputs";
  const copy = hasFreeSize
    ? " LiteRT.js takes no free sizes, so this ran a copy with a batch of 1."
    : "";
  element("runs-input").textContent =
    `On ${input}, against the source in liteconv's evaluator.${copy}`;
  element("run-rows").replaceChildren();
  for (const [accelerator, name] of ACCELERATORS) {
    tools.say(`Running on ${name}…`);
    const cells = await tools
      .liteRt({ model, accelerator, recorded })
      .then(cellsOf, (error: unknown) => {
        if (error instanceof Cancelled) throw error;
        return ["did not run", messageOf(error)];
      });
    element("run-rows").append(make("tr", ...[name, ...cells].map((text) => make("td", text))));
    element("runs").hidden = false;
  }
  return "Ran on LiteRT.js.";
}
