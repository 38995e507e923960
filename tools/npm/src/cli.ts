#!/usr/bin/env node
import { runProgram } from "./machine.js";
import { loadProgram, NodeSystem, writeAll } from "./node.js";

const node = new NodeSystem();
const system = { files: node, programs: node, print: writeAll };
const status = await runProgram(await loadProgram(), process.argv.slice(2), system);
node.cleanUp();
// Ending by itself, Node would wait for its optimizing compiler.
process.exit(status);
