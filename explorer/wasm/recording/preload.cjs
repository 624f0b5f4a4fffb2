// Node loads this before the program, in each thread.
const { settings, mark } = require("./lines.cjs");
require("./stacks.cjs");

if (settings.instrument && parseInt(process.versions.node) >= 18) require("./hooks.cjs");
else if (settings.instrument) mark("note", "Instrumenting needs Node 18, so bulk, atomic and host writes are missing.");
