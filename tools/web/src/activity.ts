/** The one piece of work that is under way: its progress, its cancelling and its failure. */
import { NOT_GIVEN } from "../../npm/src/buffers.js";
import type { Diagnostic, Progress } from "../../npm/src/events.js";
import { messageOf } from "../../npm/src/system.js";
import type { Command, Result } from "./converter.js";
import { byId, element, make } from "./dom.js";
import type { Picked } from "./picking.js";
import { Cancelled, Remote } from "./remote.js";
import type { Measurement, Trial } from "./runner.js";

const converter = new Remote<Command, Result>("converter.js");
const runner = new Remote<Trial, Measurement>("litert/runner.js");
// Workers share what is compiled here, so one that starts after a cancel is as quick.
const program = fetch("liteconv.wasm").then(async (reply) =>
  WebAssembly.compile(await reply.arrayBuffer()),
);
const bar = byId("progress", HTMLProgressElement);
let current: AbortController | undefined;

export class Refused extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}

/** What a piece of work may do. Each throws Cancelled once it has been cancelled. */
export interface Tools {
  say(text: string): void;
  liteconv(words: string[], files: Picked): Promise<Result>;
  liteRt(trial: Trial): Promise<Measurement>;
}

function showFailure(error: unknown): void {
  const node = error instanceof Refused ? error.diagnostic.node : "";
  const heading = node
    ? `Refused at node ${node}`
    : error instanceof Refused
      ? "Refused"
      : "Failed";
  const isMissingFile = error instanceof Refused && error.message.includes(NOT_GIVEN);
  const advice = isMissingFile
    ? "\nChoose all of the model's files together, or their folder."
    : "";
  const remark = make("p", make("b", heading), "\n", messageOf(error) + advice);
  remark.className = "remark error";
  element("failure").replaceChildren(remark);
}

function setBusy(isBusy: boolean): void {
  const hadFocus = document.activeElement === element("cancel");
  bar.hidden = element("cancel").hidden = !isBusy;
  if (hadFocus && !isBusy) element("convert").focus();
}

export function cancel(): void {
  if (!current) return;
  current.abort(new Cancelled());
  current = undefined;
  converter.stop();
  runner.stop();
  setBusy(false);
  element("status").textContent = "Cancelled.";
}

/** Cancels what is under way, and does `work`, whose result is the status to show. */
export function start(work: (tools: Tools) => Promise<string>): void {
  cancel();
  const { signal } = (current = new AbortController());
  const say = (text: string): void => {
    signal.throwIfAborted();
    // A screen reader would repeat an unchanged text.
    if (element("status").textContent !== text) element("status").textContent = text;
    bar.removeAttribute("value");
  };
  const onProgress = ({ stage, percent }: Progress): void => {
    say(`${stage.charAt(0).toUpperCase()}${stage.slice(1)}…`);
    bar.value = percent;
  };
  const liteconv = async (words: string[], files: Picked): Promise<Result> => {
    const compiled = await program;
    signal.throwIfAborted();
    const result = await converter.ask({ program: compiled, words, files }, onProgress);
    if (result.error) throw new Refused(result.error);
    return result;
  };
  const finish = (status: string): void => {
    if (signal.aborted) return;
    current = undefined;
    setBusy(false);
    element("status").textContent = status;
  };
  element("failure").replaceChildren();
  setBusy(true);
  work({ say, liteconv, liteRt: (trial) => runner.ask(trial) }).then(finish, (error: unknown) => {
    if (!signal.aborted) showFailure(error);
    finish("");
  });
}
