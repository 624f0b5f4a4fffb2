// Replaces WebAssembly's ways to instantiate, so that each instance runs an instrumented copy of its module.
const fs = require("fs");
const { createHash } = require("crypto");
const { isMainThread, threadId } = require("worker_threads");
const { Watch, watches, threads, enterWasm, leaveWasm } = require("./host_writes.cjs");
const { settings, mark, printStores } = require("./lines.cjs");
const { placements, framesOf, noteTrap, restorePositions } = require("./stacks.cjs");
const { wasiWrites } = require("./wasi_writes.cjs");

const { Module, Instance, Table, Memory, compile, instantiate } = WebAssembly;
const { customSections } = Module;
const PREFIX = "#explorer ";
const THREAD = `${process.pid}-${threadId}`;
// Imports a function of four f64 and an i32 and exports it again, which makes it fit for a table.
const ADAPTER = new Module(Buffer.from("0061736d0100000001090160057c7c7c7c7f0002070101680168000007050101680000", "hex"));

// A custom section of exactly `length` bytes: its size always takes five.
function customSection(name, contents, length = 7 + name.length + contents.length) {
  const section = Buffer.alloc(length);
  for (let digit = 0; digit < 5; digit++) section[1 + digit] = (((length - 6) >>> (7 * digit)) & 127) | (digit < 4 ? 128 : 0);
  section[6] = name.length;
  section.write(name + contents, 7);
  return section;
}

// The module's bytes go to a file, whose name goes in the module, so that a worker thread can find them too.
function labelled(source, options) {
  const isBytes = ArrayBuffer.isView(source) || source instanceof ArrayBuffer;
  if (!isBytes || !WebAssembly.validate(source, options)) return source;
  const bytes = Buffer.from(source.buffer ?? source, source.byteOffset, source.byteLength);
  const file = `${createHash("sha1").update(bytes).digest("hex")}.wasm`;
  if (!fs.existsSync(`${settings.folder}/${file}`)) publish(file, bytes);
  return Buffer.concat([bytes, customSection(PREFIX, Buffer.from(JSON.stringify({ file, options })).toString("hex"))]);
}

function publish(name, contents) {
  fs.writeFileSync(`${settings.folder}/${THREAD}.partial`, contents);
  fs.renameSync(`${settings.folder}/${THREAD}.partial`, `${settings.folder}/${name}`);
}

function ask(request) {
  const answer = `${settings.folder}/${THREAD}.answer`, never = new Int32Array(new SharedArrayBuffer(4));
  publish(`${THREAD}.request`, JSON.stringify(request));
  while (!fs.existsSync(answer)) {
    fs.accessSync(settings.folder);
    Atomics.wait(never, 0, 0, 1);
  }
  const text = fs.readFileSync(answer, "utf8");
  fs.unlinkSync(answer);
  return JSON.parse(text);
}

// The imports that are running, innermost last, and the instance that the last call line was of.
const hostCalls = [];
let current = null;

// What the hook does for each kind of probe.
const actions = {
  enter(placement) {
    // Other threads print call lines too, so with them each call needs its mark.
    if (current !== placement || threads.exist) mark("enter", placement.instance);
    current = placement;
  },
  arguments(placement, probe, ...values) {
    mark("arguments", ...values);
  },
  write(placement, probe, address, count, source) {
    // A copy may read a block that was freed.
    if (count && source >= probe.heapFloor) mark("source", source, count);
    const start = address + probe.offset, site = { ...probe, position: placement.base + probe.position };
    printStores(site, `+${probe.opcode}`, start, new Uint8Array(placement.memories[probe.memory].buffer, start, count * probe.unit));
  },
};

function reportHostWrite(watch, start, bytes, isOfThisTurn) {
  const call = isOfThisTurn ? hostCalls.at(-1) : undefined;
  const placement = call?.placement.memories.includes(watch.memory) ? call.placement : watch.owner;
  // An instance's own base stands for no position.
  let site = [0, placement.base];
  if (call?.placement === placement && call.module !== undefined) {
    const [frame] = (call.frames ??= framesOf(new Error()));
    if (frame && frame[1] >= placement.base && frame[1] < placement.end) site = frame;
  }
  const place = { function: site[0], position: site[1], memory: placement.memories.indexOf(watch.memory) };
  printStores(place, `@${encodeURIComponent(call?.name ?? "host")}`, start, bytes);
}

const known = new WeakMap();
const isShared = (memory) => memory.buffer instanceof SharedArrayBuffer;
let memoryCount = 0;

function meet(memory, name = `${THREAD}.${memoryCount++}`) {
  if (!known.has(memory)) known.set(memory, { name, is_shared: isShared(memory), is_sent: !isMainThread });
  return known.get(memory);
}

// If some of Wasm's own writes may go unseen, a change in the memory cannot be laid to the host.
const unwatched = new WeakSet();
function watchOver(memory, placement) {
  const watch = watches.find((other) => other.memory === memory);
  if (threads.exist && isShared(memory)) mark("note", "The host's writes to a memory that threads share are not recorded.");
  if (!placement.isComplete || (threads.exist && isShared(memory))) unwatched.add(memory);
  if (unwatched.has(memory) || !settings.traced.includes("memory")) return watch?.stop();
  return watch ?? new Watch(memory, placement, reportHostWrite);
}

process.on("worker", () => {
  threads.exist = true;
  for (const watch of [...watches]) watchOver(watch.memory, watch.owner);
});

// The program sees wrappers of Wasm's functions. Wherever one goes back to the engine, it is unwrapped.
const wrappers = new WeakMap(), wrapped = new WeakMap();
const unwrap = (value) => wrapped.get(value) ?? value;

function wrap(value) {
  if (typeof value !== "function" || !isWasmFunction(value)) return value;
  if (!wrappers.has(value)) {
    const wrapper = (...args) => {
      let result;
      enterWasm(args);
      try {
        return (result = value(...args.map(unwrap)));
      } catch (error) {
        noteTrap(error);
        throw error;
      } finally {
        // An allocator returns a buffer whose length was its last argument.
        leaveWasm([result, args.at(-1)]);
      }
    };
    Object.defineProperties(wrapper, { name: { value: value.name }, length: { value: value.length } });
    wrappers.set(value, wrapper);
    wrapped.set(wrapper, value);
  }
  return wrappers.get(value);
}

const { get: tableGet, set: tableSet } = Table.prototype;
const testTable = new Table({ element: "anyfunc", initial: 1 });
function isWasmFunction(value) {
  if (wrappers.has(value)) return true;
  try {
    tableSet.call(testTable, 0, value);
    return true;
  } catch {
    return false;
  }
}

function wrapImport(placement, module, name, value) {
  if (typeof value !== "function" || isWasmFunction(value)) return value;
  return (...args) => {
    let result;
    leaveWasm(args);
    hostCalls.push({ placement, module, name });
    try {
      return (result = value(...args));
    } finally {
      const watch = watches.find(({ memory }) => memory === placement.memories[0]);
      watch?.follow();
      for (const [start, length] of watch ? wasiWrites(module, name, args, result, watch.live.buffer) : []) {
        reportHostWrite(watch, start, watch.live.subarray(start, start + length), true);
        watch.accept(start, start + length);
      }
      enterWasm([result]);
      hostCalls.pop();
    }
  };
}

function compileCopy(request, options) {
  const placement = ask(request);
  if (!placement) return [];
  const copy = fs.readFileSync(`${settings.folder}/${placement.file}`);
  const padding = customSection(PREFIX, "", placement.base);
  try {
    const module = new Module(Buffer.concat([copy.subarray(0, 8), padding, copy.subarray(8)]), options);
    return [Object.assign(placement, { end: placement.base + copy.length }), module];
  } catch (error) {
    return request.refusal ? [] : compileCopy({ ...request, refusal: error.message }, options);
  }
}

// Returns the copy to instantiate, its imports, and the function that finishes the instance.
function prepare(original, imports) {
  const [label] = original instanceof Module ? customSections(original, PREFIX) : [];
  const untouched = [original, imports, (instance) => instance];
  if (!label) return untouched;
  const { file, options } = JSON.parse(Buffer.from(Buffer.from(label).toString(), "hex"));
  const wanted = Module.imports(original).map((item) => ({ ...item, value: unwrap(imports?.[item.module]?.[item.name]) }));
  if (wanted.some(({ module }) => Object(imports?.[module]) !== imports?.[module])) return untouched;
  const memories = wanted.map(({ value }) => value).filter((value) => value instanceof Memory);
  const base = wanted.find(({ name }) => name === "__memory_base")?.value;
  const request = { file, memories: memories.map((memory) => meet(memory)), memoryBase: base === undefined ? null : Number(base.valueOf()) };
  const [placement, copy] = compileCopy(request, options);
  if (!placement) return untouched;
  placements.push(Object.assign(placement, { memories }));

  const given = Object.create(null);
  for (const { module, name, kind, value } of wanted) {
    (given[module] ??= Object.create(null))[name] = kind === "function" ? wrapImport(placement, module, name, value) : value;
  }
  for (const memory of memories) watchOver(memory, placement);
  if (memories.length) enterWasm([], true);
  return [copy, given, (instance) => finish(instance, placement)];
}

function finish(instance, placement) {
  const all = instance.exports, { memories } = placement;
  if (memories.length) {
    hostCalls.push({ placement, name: "data" });
    enterWasm([], true);
    hostCalls.pop();
  }
  for (let memory; (memory = all[`${PREFIX}memory${memories.length}`]); ) {
    meet(memory, `${placement.instance}.${memories.length}`);
    memories.push(memory);
    watchOver(memory, placement)?.acceptAll();
  }
  const hook = (a, b, c, d, number) => actions[placement.actions[number].kind](placement, placement.actions[number], a, b, c, d);
  all[`${PREFIX}hook`]?.set(0, new Instance(ADAPTER, { h: { h: hook } }).exports.h);

  const exports = Object.create(null);
  for (const [name, value] of Object.entries(all)) if (!name.startsWith(PREFIX)) exports[name] = wrap(value);
  Object.defineProperty(instance, "exports", { value: Object.freeze(exports) });
  wrap(all[`${PREFIX}start`])?.();
  return instance;
}

function replaceConstructor(name, construct) {
  WebAssembly[name] = new Proxy(WebAssembly[name], { construct });
}

replaceConstructor("Module", (_, [source, options], kind) => Reflect.construct(Module, [labelled(source, options), options], kind));
replaceConstructor("Instance", (_, [module, imports], kind) => {
  const [copy, given, done] = prepare(module, imports);
  return done(Reflect.construct(Instance, [copy, given], kind));
});
for (const name of ["Table", "Global"]) replaceConstructor(name, (real, args, kind) => Reflect.construct(real, args.map(unwrap), kind));

WebAssembly.compile = (source, options) => compile(labelled(source, options), options);
WebAssembly.instantiate = async (source, imports, options) => {
  const module = source instanceof Module ? source : await WebAssembly.compile(source, options);
  const [copy, given, done] = prepare(module, imports);
  const instance = done(await instantiate(copy, given));
  return source === module ? instance : { module, instance };
};
WebAssembly.compileStreaming = async (response, options) => WebAssembly.compile(await (await response).arrayBuffer(), options);
WebAssembly.instantiateStreaming = async (response, ...rest) => WebAssembly.instantiate(await (await response).arrayBuffer(), ...rest);

Table.prototype.get = function (index) {
  return wrap(tableGet.call(this, index));
};
for (const [owner, name] of [[Table.prototype, "set"], [Table.prototype, "grow"], [WebAssembly, "promising"]]) {
  const real = owner[name];
  if (real) owner[name] = function (...args) {
    return real.apply(this, args.map(unwrap));
  };
}
restorePositions();
