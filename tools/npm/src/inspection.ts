/** What `liteconv inspect --json` prints, as far as it is typed. */

export interface Port {
  name: string;
  /** Such as "f32". */
  type: string;
  /** -1 for a free size. */
  shape: number[];
  quantization: { scale: number; zero_point: number } | null;
}

export interface Inspection {
  /** Null for a .tflite file. */
  source: { inputs: string[]; outputs: string[]; ops: Record<string, number> } | null;
  /** The .tflite file, or what the source converts to. Null if that is refused. */
  file: {
    signatures: { key: string; inputs: Port[]; outputs: Port[] }[];
    ops: Record<string, number>;
    bytes: number;
    weight_bytes: number;
    multiply_adds: number;
    peak_memory_bytes: number;
    min_runtime_version: string | null;
  } | null;
  refusal: string | null;
}
