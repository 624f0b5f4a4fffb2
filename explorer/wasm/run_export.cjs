// Usage: node run_export.cjs MODULE EXPORT [ARGUMENT...]
// Calls one export. With EXPORT empty, that is main, _start or the only function exported.
const [file, wanted, ...args] = process.argv.slice(2);

function fail(message) {
  console.error(message);
  process.exit(2);
}

let exported;
try {
  const compiled = new WebAssembly.Module(require("fs").readFileSync(file));
  const imports = WebAssembly.Module.imports(compiled).map((item) => `${item.module}.${item.name}`);
  if (imports.length) fail(`the module imports ${imports.slice(0, 5).join(", ")}; record a script that supplies them`);
  exported = new WebAssembly.Instance(compiled).exports;
} catch (error) {
  fail(String(error));
}

const names = Object.keys(exported).filter((name) => typeof exported[name] === "function");
const name = wanted || ["main", "_start"].find((usual) => names.includes(usual)) || (names.length === 1 && names[0]);
if (!names.includes(name)) fail(`export= must name one of the module's functions: ${names.slice(0, 30).join(", ")}`);
if (args.length !== exported[name].length) fail(`${name} takes ${exported[name].length} arguments, and args= has ${args.length}`);
const stray = args.find((text) => Number.isNaN(Number(text)) && text.toLowerCase() !== "nan");
if (stray !== undefined) fail(`an export takes numbers, and args= holds ${stray}`);

try {
  if (name !== "_initialize") exported._initialize?.();
  // The arguments stay strings, which JavaScript converts to whichever number type the function takes.
  const result = exported[name](...args);
  if (result !== undefined) console.error(`${name} returned ${result}`);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
