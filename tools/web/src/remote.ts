/** Calls between the page and a worker. */
import type { Progress } from "../../npm/src/events.js";
import { messageOf } from "../../npm/src/system.js";

type Reply<Answer> = { progress: Progress } | { answer: Answer } | { failure: string };

export class Cancelled extends Error {}

/** A worker that answers one question at a time. It starts when it is first asked. */
export class Remote<Question, Answer> {
  #worker: Worker | undefined;
  #abandon: ((reason: Error) => void) | undefined;

  constructor(private readonly script: string) {}

  ask(question: Question, onProgress?: (progress: Progress) => void): Promise<Answer> {
    const worker = (this.#worker ??= new Worker(this.script));
    return new Promise((resolve, reject) => {
      this.#abandon = reject;
      worker.onerror = () => {
        reject(new Error(`${this.script} could not be loaded, or ran out of memory`));
        this.stop();
      };
      worker.onmessage = ({ data }: MessageEvent<Reply<Answer>>) => {
        if ("progress" in data) onProgress?.(data.progress);
        else if ("answer" in data) resolve(data.answer);
        else reject(new Error(data.failure));
      };
      worker.postMessage(question);
    });
  }

  /** Busy WebAssembly reads no messages, so only ending its worker stops it. */
  stop(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#abandon?.(new Cancelled());
  }
}

/** The worker's side. `movable` lists what the answer hands over without a copy. */
export function serve<Answer>(
  respond: (question: never, onProgress: (progress: Progress) => void) => Promise<Answer>,
  movable: (answer: Answer) => Transferable[] = () => [],
): void {
  const reply = (message: Reply<Answer>, transfer: Transferable[] = []): void =>
    self.postMessage(message, { transfer });
  self.onmessage = ({ data }: MessageEvent<unknown>) => {
    respond(data as never, (progress) => reply({ progress })).then(
      (answer) => reply({ answer }, movable(answer)),
      (error: unknown) => reply({ failure: messageOf(error) }),
    );
  };
}
