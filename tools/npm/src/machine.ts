/** Runs the WebAssembly program once, as a new instance. */
import { messageOf, type System } from "./system.js";

const encoder = new TextEncoder();
// A byte order mark may be part of a name.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

// WASI's numbers for errors.
const SUCCESS = 0;
const FAILED = 29;

// In pages of 64 KiB, as .bazelrc gives them to the linker.
const MEMORY_LIMITS = { initial: 512, maximum: 65536 };
const MOST_SPARE_BYTES = 256 << 20;

/**
 * The last run's memory. The first touch of a page costs more than filling it, and a new instance
 * sets all its static data itself, so the next run takes this over.
 */
let spare: WebAssembly.Memory | undefined;

class Exit extends Error {
  constructor(readonly status: number) {
    super("exit");
  }
}

/** The program's memory. Its buffer is another one each time that it grows. */
class Memory {
  constructor(readonly memory: WebAssembly.Memory) {}

  // An address from 2 GB on arrives as a negative number.
  bytes(address: number, size: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, address >>> 0, size >>> 0);
  }

  at(address: number): DataView {
    return new DataView(this.memory.buffer, address >>> 0);
  }
}

/** The little of WASI that the C library needs. */
function wasi(memory: Memory, words: readonly string[], system: System): WebAssembly.ModuleImports {
  const argv = ["liteconv", ...words].map((word) => encoder.encode(word + "\0"));
  const store = (address: number, value: number): number => {
    memory.at(address).setUint32(0, value, true);
    return SUCCESS;
  };
  return {
    args_sizes_get: (count: number, size: number) =>
      store(count, argv.length) +
      store(
        size,
        argv.reduce((sum, word) => sum + word.length, 0),
      ),
    args_get(pointers: number, text: number) {
      for (const [i, word] of argv.entries()) {
        store(pointers + 4 * i, text);
        memory.bytes(text, word.length).set(word);
        text += word.length;
      }
      return SUCCESS;
    },
    environ_sizes_get: (count: number, size: number) => store(count, 0) + store(size, 0),
    environ_get: () => SUCCESS,
    clock_time_get(_clock: number, _precision: bigint, time: number) {
      memory.at(time).setBigUint64(0, BigInt(Math.round(performance.now() * 1e6)), true);
      return SUCCESS;
    },
    fd_write(stream: number, parts: number, count: number, written: number) {
      let total = 0;
      for (let i = 0; i < count; ++i) {
        const part = memory.at(parts + 8 * i);
        const bytes = memory.bytes(part.getUint32(0, true), part.getUint32(4, true));
        try {
          system.print(stream, bytes);
        } catch {
          return FAILED;
        }
        total += bytes.length;
      }
      return store(written, total);
    },
    fd_read: () => FAILED,
    fd_seek: () => FAILED,
    fd_close: () => FAILED,
    proc_exit(status: number) {
      throw new Exit(status);
    },
  };
}

type Argument = string | string[] | { address: number; size: number };

/** The other end of converter/support/wasm/javascript.cc. */
function questions(memory: Memory, system: System): WebAssembly.ModuleImports {
  let answer = new Uint8Array();
  const call = (method: string, given: Argument[]): unknown => {
    const owner = method in system.files ? system.files : system.programs;
    const values = given.map((each) =>
      typeof each === "object" && "address" in each ? memory.bytes(each.address, each.size) : each,
    );
    return Reflect.apply(Reflect.get(owner, method) as () => unknown, owner, values);
  };
  return {
    ask(address: number, size: number) {
      const question = JSON.parse(decoder.decode(memory.bytes(address, size))) as {
        method: string;
        arguments: Argument[];
      };
      let outcome;
      try {
        outcome = { value: call(question.method, question.arguments) ?? null };
      } catch (error) {
        outcome = { error: messageOf(error) };
      }
      answer = encoder.encode(JSON.stringify(outcome));
      return answer.length;
    },
    takeAnswer(address: number) {
      memory.bytes(address, answer.length).set(answer);
    },
  };
}

/** Gives the exit status. The thread is busy until then. */
export async function runProgram(
  program: WebAssembly.Module,
  words: readonly string[],
  system: System,
): Promise<number> {
  const pages = spare ?? new WebAssembly.Memory(MEMORY_LIMITS);
  spare = undefined;
  const memory = new Memory(pages);
  const instance = await WebAssembly.instantiate(program, {
    env: { memory: pages, emscripten_notify_memory_growth: () => undefined },
    liteconv: questions(memory, system),
    wasi_snapshot_preview1: wasi(memory, words, system),
  });
  try {
    (instance.exports as { _start: () => void })._start();
    return 0;
  } catch (error) {
    if (error instanceof Exit) return error.status;
    const advice = "this is a fault of liteconv and not of the model, so please report it";
    system.print(
      2,
      encoder.encode(`liteconv: error: internal error: ${messageOf(error)}; ${advice}\n`),
    );
    return 1;
  } finally {
    if (pages.buffer.byteLength <= MOST_SPARE_BYTES) spare = pages;
  }
}
