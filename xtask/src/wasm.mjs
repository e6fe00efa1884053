// Runs a test program that was built with the harness of `testkit::wasm`.
import { readFileSync, writeSync } from "node:fs";
import { WASI } from "node:wasi";

const ENOTSUP = 58;
const directory = process.cwd();
const wasi = new WASI({ version: "preview1", env: process.env, preopens: { [directory]: directory } });
const module = new WebAssembly.Module(readFileSync(process.argv[2]));
const instance = new WebAssembly.Instance(module, {
    ...wasi.getImportObject(),
    // What Debian's wasi-libc lacks: the tag of a panic, and threads that fail to start.
    env: {
        __cpp_exception: new WebAssembly.Tag({ parameters: ["i32"] }),
        pthread_attr_init: () => 0,
        pthread_attr_destroy: () => 0,
        pthread_attr_setstacksize: () => 0,
        pthread_create: () => ENOTSUP,
        pthread_detach: () => ENOTSUP,
        pthread_join: () => ENOTSUP,
    },
    host: {
        print: (at, length) => writeSync(1, Buffer.from(instance.exports.memory.buffer, at >>> 0, length)),
        finish(passed, failed, leftOut) {
            writeSync(1, `\n${passed} passed; ${failed} failed; ${leftOut} left out\n\n`);
            process.exit(failed === 0 ? 0 : 1);
        },
    },
});
if (instance.exports._start) wasi.start(instance);
else instance.exports.main(0, 0);
throw new Error("the tests did not finish");
