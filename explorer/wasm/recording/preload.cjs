// Node loads this before the program, in each thread, and in the Node processes that the program forks.
const { fstatSync, statSync } = require("fs");

// A process whose output goes elsewhere is no part of the trace.
const described = process.env.EXPLORER_RECORDING;
if (described && statSync(JSON.parse(described).trace).ino === fstatSync(1).ino) {
  const { settings, mark } = require("./lines.cjs");
  require("./stacks.cjs");
  if (settings.instrument && parseInt(process.versions.node) >= 18) require("./hooks.cjs");
  else if (settings.instrument) mark("note", "Instrumenting needs Node 18, so bulk, atomic and host writes are missing.");
}
