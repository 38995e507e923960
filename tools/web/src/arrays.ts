/** The arrays of an .npz file that liteconv wrote, and how far apart two are. */
import { unzipSync } from "fflate";

const KINDS = { f4: Float32Array, i4: Int32Array, u1: Uint8Array };

export type Numbers = InstanceType<(typeof KINDS)[keyof typeof KINDS]>;

export interface NamedArray {
  shape: number[];
  values: Numbers;
}

function parseNpy(name: string, file: Uint8Array): NamedArray {
  // The magic number and the version come before the header's size.
  const start = 10 + new DataView(file.buffer, file.byteOffset).getUint16(8, true);
  const header = new TextDecoder().decode(file.subarray(10, start));
  const [, kind = "", sizes = ""] = /'descr': '.(\w+)'.*'shape': \((.*)\)/.exec(header) ?? [];
  if (!(kind in KINDS))
    throw new Error(`LiteRT.js takes only float32, int32 and uint8, and "${name}" is none of them`);
  return {
    shape: (sizes.match(/\d+/g) ?? []).map(Number),
    values: new KINDS[kind as keyof typeof KINDS](file.slice(start).buffer),
  };
}

export function parseNpz(file: Uint8Array): Map<string, NamedArray> {
  return new Map(
    Object.entries(unzipSync(file)).map(([member, content]) => {
      const name = member.replace(/\.npy$/, "");
      return [name, parseNpy(name, content)];
    }),
  );
}

/** The largest difference, as a fraction of the range of `expected` widened to include zero. */
export function differenceOf(actual: Numbers, expected: Numbers): number {
  if (actual.length !== expected.length) return Infinity;
  let [low, high, largest] = [0, 0, 0];
  for (const [i, wanted] of expected.entries()) {
    // Where the source has no number, the input was outside its domain.
    if (!Number.isFinite(wanted)) continue;
    [low, high] = [Math.min(low, wanted), Math.max(high, wanted)];
    const difference = Math.abs((actual[i] ?? NaN) - wanted);
    largest = Number.isNaN(difference) ? Infinity : Math.max(largest, difference);
  }
  return largest / (high - low || 1);
}
