// The files that have been chosen. Each is copied at once, and that copy is what is previewed and imported.
import { snapshot, whyUnreadable } from "./snapshot.js";

const MIB = 1024 * 1024;
const COPIED_AT_ONCE = 16;
const FOLDER = /(\/|\.(zip|tgz|tbz2?|txz|tzst|tar(\.\w+)?))$/i;

const sum = (files, of) => files.reduce((total, file) => total + of(file), 0);
const sizeOf = ({ file }) => file?.size ?? 0;
const identity = ({ path, file }) => JSON.stringify([path, file?.size, file?.lastModified]);

export class FileSelection {
  /** Each has a `path`, and once it is copied a `blob` or a `problem`. */
  files = [];
  #limitMb;
  #keptBytes = 0;
  #copying = [];
  #stop = new AbortController();

  constructor(limitMb) {
    this.#limitMb = limitMb;
  }

  get bytes() {
    return sum(this.files, sizeOf);
  }

  /** The name of the one folder or archive that was chosen, or else "". */
  get folder() {
    const [first, ...others] = new Set(this.files.map(({ path }) => path.replace(/\/.*/s, "/")));
    return !others.length && FOLDER.test(first) ? first.replace("/", "") : "";
  }

  get copiedShare() {
    return sum(this.files, (file) => file.readBytes) / (this.bytes || 1);
  }

  add(found) {
    const paths = new Set(found.map(({ path }) => path));
    const known = new Set(this.files.filter((old) => !old.problem).map(identity));
    const fresh = found
      .filter((file) => !known.has(identity(file)))
      .map((file) => ({ ...file, readBytes: 0 }));
    this.files = [...this.files.filter((old) => !(old.problem && paths.has(old.path))), ...fresh];
    // The newest first: they may be about to change.
    const queue = fresh.toSorted((a, b) => b.file?.lastModified - a.file?.lastModified || 0).values();
    const stop = this.#stop;
    const work = async () => {
      for (const file of queue) if (!stop.signal.aborted) await this.#copy(file, stop);
    };
    this.#copying.push(...Array.from({ length: COPIED_AT_ONCE }, work));
  }

  clear() {
    this.#stop.abort();
    this.#stop = new AbortController();
    this.files = [];
    this.#copying = [];
    this.#keptBytes = 0;
  }

  /** Resolves to `files` once they are copied. Rejects if they are too large to send. */
  async copied() {
    const { files } = this;
    const { signal } = this.#stop;
    await Promise.all(this.#copying);
    signal.throwIfAborted();
    return files;
  }

  async #copy(file, stop) {
    let keptBytes = 0;
    const keep = (bytes) => {
      if (stop.signal.aborted) return;
      keptBytes += bytes;
      this.#keptBytes += bytes;
      if (this.#keptBytes > this.#limitMb * MIB) {
        const limit = `the limit of ${this.#limitMb} MiB`;
        stop.abort(
          new Error(`Even compressed, that is more than ${limit}. Clear the files, and send them in parts.`),
        );
      }
    };
    const onStart = () => {
      file.readBytes = 0;
      keep(-keptBytes);
    };
    const onRead = (bytes) => {
      file.readBytes += bytes;
    };
    try {
      file.blob = await snapshot(file, { onStart, onRead, onKept: keep, signal: stop.signal });
    } catch (error) {
      keep(-keptBytes);
      file.problem = whyUnreadable(file, error);
    }
  }
}
