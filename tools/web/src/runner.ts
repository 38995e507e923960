/** The worker that runs a converted model on LiteRT.js. It is served from LiteRT.js's own folder. */
import { loadAndCompile, loadLiteRt, Tensor, type CompiledModel } from "@litertjs/core";
import { differenceOf, parseNpz, type NamedArray, type Numbers } from "./arrays.js";
import { serve } from "./remote.js";

export type Accelerator = "wasm" | "webgpu";

export interface Trial {
  model: Uint8Array;
  accelerator: Accelerator;
  /** An .npz file of inputs and the source's outputs. Without it, nothing runs. */
  recorded?: Uint8Array;
}

export interface Measurement {
  /** The one that runs; empty if there is no other. */
  signature: string;
  /** By input, its sizes; -1 for a free one. */
  shapes: Record<string, number[]>;
  milliseconds: number;
  /** By output: see differenceOf(). */
  differences: [string, number][];
}

const loaded = loadLiteRt(new URL(".", location.href).href);

async function runOnce(model: CompiledModel, arrays: Map<string, NamedArray>): Promise<Numbers[]> {
  const inputs = model.getInputDetails().map(({ name }) => {
    const array = arrays.get(name);
    if (!array) throw new Error(`the source has no input "${name}"`);
    return new Tensor(array.values, array.shape);
  });
  const outputs = await model.run(inputs);
  const values: Numbers[] = [];
  for (const output of outputs) values.push((await output.data()).slice());
  for (const tensor of [...inputs, ...outputs]) tensor.delete();
  return values;
}

/** The median of a second's runs, with their copying of inputs and outputs. */
async function timeOf(run: () => Promise<unknown>): Promise<number> {
  const [mostRuns, budget] = [25, 1000];
  const times: number[] = [];
  const start = performance.now();
  while (times.length < mostRuns && performance.now() - start < budget) {
    const before = performance.now();
    await run();
    times.push(performance.now() - before);
  }
  return times.sort((a, b) => a - b)[times.length >> 1] ?? NaN;
}

serve<Measurement>(async ({ model: bytes, accelerator, recorded }: Trial) => {
  const liteRt = await loaded;
  if (accelerator === "webgpu" && !liteRt.getWebGpuDevice())
    throw new Error("this browser offers no WebGPU");
  const model = await loadAndCompile(bytes, { accelerator });
  try {
    // LiteRT.js falls back to the CPU unasked.
    if (
      accelerator === "webgpu" &&
      (model.options.accelerator !== accelerator || !model.isFullyAccelerated)
    ) {
      throw new Error("WebGPU lacks some of its ops; convert it with the GPU as its target");
    }
    const shapes = Object.fromEntries(
      model.getInputDetails().map(({ name, shape }) => [name, [...shape]]),
    );
    const signature = Object.keys(model.signatures).length > 1 ? model.key : "";
    const measurement = { signature, shapes, milliseconds: NaN, differences: [] };
    if (!recorded) return measurement;
    const arrays = parseNpz(recorded);
    // Only the first run starts from the state that the source's did.
    const outputs = await runOnce(model, arrays);
    return {
      ...measurement,
      differences: model.getOutputDetails().map(({ name }, i) => {
        const [actual, expected] = [outputs[i], arrays.get(name)];
        if (!actual || !expected) throw new Error(`the source has no output "${name}"`);
        return [name, differenceOf(actual, expected.values)];
      }),
      milliseconds: await timeOf(() => runOnce(model, arrays)),
    };
  } finally {
    model.delete();
  }
});
