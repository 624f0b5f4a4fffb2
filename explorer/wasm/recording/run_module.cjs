// Usage: node run_module.cjs MODULE EXPORT [ARGUMENT...]
// Calls one export. With EXPORT empty, that is _start under WASI, or else main, _start or the only function.
const { settings } = require("./lines.cjs");
const { noteTrap, tell } = require("./stacks.cjs");

const [file, wanted, ...args] = process.argv.slice(2);
const WASI_IMPORTS = "wasi_snapshot_preview1";
Error.stackTraceLimit = 200;

function instantiate() {
  const compiled = new WebAssembly.Module(require("fs").readFileSync(file), { builtins: ["js-string"] });
  const imports = WebAssembly.Module.imports(compiled);
  const others = imports.filter((item) => item.module !== WASI_IMPORTS).map((item) => `${item.module}.${item.name}`);
  if (others.length) throw `the module imports ${others.slice(0, 5).join(", ")}; record a script that supplies them`;
  if (!imports.length) return [new WebAssembly.Instance(compiled).exports];
  const { WASI } = require("wasi");
  const argv = [require("path").basename(file), ...args];
  const wasi = new WASI({ version: "preview1", args: argv, preopens: settings.folders, returnOnExit: true });
  return [new WebAssembly.Instance(compiled, { [WASI_IMPORTS]: wasi.wasiImport }).exports, wasi];
}

function choose(exported, usual) {
  const names = Object.keys(exported).filter((name) => typeof exported[name] === "function");
  const name = wanted || usual.find((name) => names.includes(name)) || (names.length === 1 && names[0]);
  if (!names.includes(name)) throw `export= must name one of the module's functions: ${names.slice(0, 30).join(", ")}`;
  return name;
}

// The arguments stay strings, which JavaScript converts to whichever number type the function takes.
function argumentsFor(name, count) {
  const stray = args.find((text) => Number.isNaN(Number(text)) && text.toLowerCase() !== "nan");
  if (stray !== undefined) throw `an export takes numbers, and args= holds ${stray}`;
  if (args.length > count) throw `args= has ${args.length} numbers, and ${name} takes ${count}`;
  if (args.length < count) console.error(`${name} was given 0 for each argument that args= lacks.`);
  return [...args, ...Array(count - args.length).fill("0")];
}

function call(exported, name, given) {
  tell({ export: name });
  if (name !== "_initialize" && exported._initialize) exported._initialize();
  const value = exported[name](...given);
  const result = value === undefined ? null : Object.is(value, -0) ? "-0" : String(value);
  if (result !== null) console.error(`${name} returned ${result}`);
  return result;
}

try {
  const [exported, wasi] = instantiate();
  const name = choose(exported, wasi ? ["_start", "main"] : ["main", "_start"]);
  const isCommand = name === "_start" && (wasi || !exported._start.length);
  const given = isCommand ? [] : argumentsFor(name, exported[name].length);
  const run = () => tell({ result: call(exported, name, given), returned: !isCommand });
  if (wasi) process.exitCode = wasi.start({ exports: { memory: exported.memory, _start: run } });
  else run();
  tell({ exit_code: process.exitCode ?? 0 });
} catch (error) {
  noteTrap(error);
  tell({ uncaught: true });
  console.error(String(error));
  process.exitCode = 1;
}
