// Runs the command line of the npm package in the folder that is its argument, once for each line of
// JSON on standard input. Compiling the program anew would take ten times as long as most conversions.
import { Buffer } from "node:buffer";
import process from "node:process";
import { createInterface } from "node:readline";

const { runProgram } = await import(`${process.argv[2]}/machine.js`);
const { loadProgram, NodeSystem, writeAll } = await import(`${process.argv[2]}/node.js`);

for await (const line of createInterface({ input: process.stdin })) {
  const { folder, words } = JSON.parse(line);
  process.chdir(folder);
  const node = new NodeSystem();
  const errors = [];
  const print = (stream, bytes) => stream === 2 && errors.push(Buffer.from(bytes));
  const status = await runProgram(await loadProgram(), words, {
    files: node,
    programs: node,
    print,
  });
  node.cleanUp();
  writeAll(1, Buffer.from(JSON.stringify([status, Buffer.concat(errors).toString()]) + "\n"));
}
