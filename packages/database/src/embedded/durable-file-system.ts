import { closeSync, fsyncSync, openSync } from 'node:fs';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { syncDirectory } from '../sync-directory';

/** The parts of Emscripten's NODEFS that are used here. */
interface EmscriptenFileSystem {
  stream_ops: object;
  realPath(node: unknown): string;
  /** Converts a Node error into an errno, which Postgres can handle. */
  tryFSOperation(operation: () => void): void;
}

export function syncFile(path: string): void {
  const descriptor = openSync(path, 'r+');
  fsyncSync(descriptor);
  closeSync(descriptor);
}

function enableFsync(fileSystem: EmscriptenFileSystem): void {
  Object.assign(fileSystem.stream_ops, {
    // NODEFS has no descriptor for a directory.
    fsync({ nfd, node }: { nfd?: number; node: unknown }): number {
      fileSystem.tryFSOperation(() => (nfd === undefined ? syncDirectory(fileSystem.realPath(node)) : fsyncSync(nfd)));
      return 0;
    },
  });
}

/** PGlite's file system ignores fsync. This one forwards it from before Postgres starts, so in crash recovery too. */
export class DurableFileSystem extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...args);
    emscriptenOpts.preRun?.push(({ NODEFS }) => enableFsync(NODEFS as unknown as EmscriptenFileSystem));
    return { emscriptenOpts };
  }
}
