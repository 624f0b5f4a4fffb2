// The ranges that a successful WASI call writes. A comparison would miss bytes that keep their value.
const at = (index, length) => (args) => [[args[index], length]];
const both = (args) => [[args[0], 4], [args[1], 4]];

const scattered = (countIndex) => (args, view) => {
  const ranges = [[args[countIndex], 4]];
  let left = view.getUint32(args[countIndex], true);
  for (let vector = args[1]; left > 0 && vector < args[1] + 8 * args[2]; vector += 8) {
    const length = Math.min(left, view.getUint32(vector + 4, true));
    ranges.push([view.getUint32(vector, true), length]);
    left -= length;
  }
  return ranges;
};

const RANGES = new Map(Object.entries({
  random_get: (args) => [[args[0], args[1]]],
  fd_read: scattered(3),
  fd_pread: scattered(4),
  fd_write: at(3, 4),
  fd_pwrite: at(4, 4),
  clock_time_get: at(2, 8),
  args_sizes_get: both,
  environ_sizes_get: both,
}));

exports.wasiWrites = (module, name, args, result, buffer) => {
  if (module !== "wasi_snapshot_preview1" || result !== 0 || !RANGES.has(name)) return [];
  try {
    const ranges = RANGES.get(name)(args.map((arg) => Number(arg) >>> 0), new DataView(buffer));
    return ranges.filter(([start, length]) => start + length <= buffer.byteLength);
  } catch {
    return []; // A stub claimed success for pointers that lie outside the memory.
  }
};
