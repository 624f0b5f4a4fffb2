// The ranges that a successful WASI call writes. A comparison would miss bytes that keep their value.
const last = (length) => (args) => [[args.at(-1), length]];
// The fields of a structure, each as an offset and a length, which leaves out its padding.
const fields = (...spans) => (args) => spans.map(([offset, length]) => [args.at(-1) + offset, length]);
const fileStatus = fields([0, 17], [24, 40]);
// A buffer, of which the last argument receives the length that was used.
const filled = (index) => (args, view) => [[args[index], view.getUint32(args.at(-1), true)], [args.at(-1), 4]];

// A list of strings is fetched by two calls, of which the first gives its sizes.
function strings(name) {
  let count = 0, length = 0;
  return {
    [`${name}_sizes_get`](args, view) {
      [count, length] = args.map((pointer) => view.getUint32(pointer, true));
      return [[args[0], 4], [args[1], 4]];
    },
    [`${name}_get`]: (args) => [[args[0], 4 * count], [args[1], length]],
  };
}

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
  fd_readdir: filled(1),
  path_readlink: filled(3),
  fd_write: last(4),
  fd_pwrite: last(4),
  path_open: last(4),
  poll_oneoff: last(4),
  fd_seek: last(8),
  fd_tell: last(8),
  clock_time_get: last(8),
  clock_res_get: last(8),
  fd_filestat_get: fileStatus,
  path_filestat_get: fileStatus,
  fd_fdstat_get: fields([0, 1], [2, 2], [8, 16]),
  fd_prestat_get: fields([0, 1], [4, 4]),
  ...strings("args"),
  ...strings("environ"),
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
