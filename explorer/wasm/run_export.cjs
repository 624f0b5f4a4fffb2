// Usage: node run_export.cjs MODULE EXPORT [ARGUMENT...]
// Calls one export. With EXPORT empty, that is main, _start or the only function exported.
const [file, wanted, ...args] = process.argv.slice(2);

function instantiate() {
  const compiled = new WebAssembly.Module(require("fs").readFileSync(file));
  const imports = WebAssembly.Module.imports(compiled).map((item) => `${item.module}.${item.name}`);
  if (imports.length) throw `the module imports ${imports.slice(0, 5).join(", ")}; record a script that supplies them`;
  return new WebAssembly.Instance(compiled).exports;
}

function choose(exported) {
  const names = Object.keys(exported).filter((name) => typeof exported[name] === "function");
  const usual = ["main", "_start"].find((name) => names.includes(name));
  const name = wanted || usual || (names.length === 1 && names[0]);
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

try {
  const exported = instantiate();
  const name = choose(exported);
  const given = argumentsFor(name, exported[name].length);
  if (name !== "_initialize" && exported._initialize) exported._initialize();
  const result = exported[name](...given);
  if (result !== undefined) console.error(`${name} returned ${result}`);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
