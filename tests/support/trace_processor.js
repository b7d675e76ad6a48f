// node trace_processor.js ENGINE_FOLDER TRACE SQL
// Runs Perfetto's WebAssembly trace processor, which expects a web worker, and prints its raw replies.
const fs = require("fs"), path = require("path"), vm = require("vm");
const [folder, trace, sql] = process.argv.slice(2);

const worker = vm.createContext({
  console: { log() {}, warn() {}, error: console.error },
  WorkerGlobalScope: class {},
  location: { href: "file:///engine.js" },
  XMLHttpRequest: class {
    open(_method, name) { this.response = fs.readFileSync(path.join(folder, path.basename(name))); }
    send() {}
  },
  crypto: require("crypto").webcrypto,
  URL, TextDecoder, performance, setTimeout, Uint8Array,
});
worker.self = worker;
vm.runInContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);

// Messages of Perfetto's trace_processor.proto.
const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);
const number = (field, value) => Buffer.from([...varint(field << 3), ...varint(value)]);
const bytes = (field, data) => Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(data.length)]), data]);
const [APPEND_TRACE_DATA, FINALIZE_TRACE_DATA, QUERY_STREAMING] = [1, 2, 3];
const requests = [
  [number(2, APPEND_TRACE_DATA), bytes(101, fs.readFileSync(trace))],
  [number(2, FINALIZE_TRACE_DATA)],
  [number(2, QUERY_STREAMING), bytes(103, bytes(1, Buffer.from(sql)))],
];

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
setImmediate(() => requests.forEach((fields, sequence) => {
  port.onmessage({ data: bytes(1, Buffer.concat([number(1, sequence), ...fields])) });
}));
