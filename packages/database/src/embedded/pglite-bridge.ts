import { Duplex } from 'node:stream';
import type { PGlite } from '@electric-sql/pglite';

// Messages of Postgres's wire protocol: a type byte, then a length that counts itself. The first has no type byte.
const [QUERY, SYNC, TERMINATE, NOTIFICATION, READY, IDLE] = [...'QSXAZI'].map((letter) => letter.charCodeAt(0));
const HEADER_BYTES = 5;

/** PGlite's single session, with a mutex that one connection holds at a time. */
class Session {
  readonly listeners = new Set<Duplex>();
  private lockQueue = Promise.resolve();

  constructor(readonly database: PGlite) {}

  /** Resolves, once the caller holds the mutex, to the function that releases it. */
  acquire(): Promise<() => void> {
    return new Promise((grantLock) => {
      this.lockQueue = this.lockQueue.then(() => new Promise(grantLock));
    });
  }
}

/** A socket substitute for `pg`. It holds the session's mutex from the start of a transaction to its end. */
class Connection extends Duplex {
  private inputBuffer = Buffer.alloc(0);
  /** Complete messages, buffered until a Query or Sync message arrives. */
  private request: Buffer[] = [];
  private started = false;
  private releaseSession?: () => void;
  private requestQueue = Promise.resolve();

  constructor(private readonly session: Session) {
    super();
  }

  connect(): this {
    process.nextTick(() => this.emit('connect'));
    return this;
  }

  setNoDelay = (): this => this;
  setKeepAlive = (): this => this;
  ref = (): this => this;
  unref = (): this => this;

  override _read(): void {}

  override _write(chunk: Buffer, _encoding: string, callback: () => void): void {
    this.inputBuffer = Buffer.concat([this.inputBuffer, chunk]);
    while (this.inputBuffer.length >= HEADER_BYTES) {
      const type = this.started ? this.inputBuffer[0] : QUERY;
      const length = this.started ? 1 + this.inputBuffer.readInt32BE(1) : this.inputBuffer.readInt32BE(0);
      if (this.inputBuffer.length < length) break;
      this.started = true;
      this.request.push(this.inputBuffer.subarray(0, length));
      this.inputBuffer = this.inputBuffer.subarray(length);
      if (type === TERMINATE) this.destroy();
      if (type !== QUERY && type !== SYNC) continue;
      const request = Buffer.concat(this.request.splice(0));
      this.requestQueue = this.requestQueue
        .then(() => this.executeRequest(request))
        .catch((error: Error) => void this.destroy(error));
    }
    callback();
  }

  override _destroy(error: Error | null, callback: (error: Error | null) => void): void {
    this.session.listeners.delete(this);
    this.requestQueue
      .then(() => this.releaseSession && this.session.database.exec('ROLLBACK'))
      .finally(() => this.releaseSession?.())
      .then(() => callback(error), callback);
  }

  private async executeRequest(request: Buffer): Promise<void> {
    const { database, listeners } = this.session;
    this.releaseSession ??= await this.session.acquire();
    if (request[0] === QUERY && /^\s*LISTEN\s/im.test(request.toString('utf8', HEADER_BYTES, 2000))) {
      listeners.add(this);
    }
    const chunks: Buffer[] = [];
    await database.execProtocolRawStream(request, { onRawData: (data) => void chunks.push(Buffer.from(data)) });

    const output = Buffer.concat(chunks);
    const reply: Buffer[] = [];
    // After an error PGlite sends ReadyForQuery twice, and `pg` would read the second as the end of its next query.
    let ready: Buffer | undefined;
    for (let offset = 0; offset < output.length;) {
      const message = output.subarray(offset, offset + 1 + output.readInt32BE(offset + 1));
      offset += message.length;
      if (message[0] === NOTIFICATION) for (const listener of listeners) setImmediate(() => listener.push(message));
      else if (message[0] === READY) ready = message;
      else reply.push(message);
    }
    if (ready) reply.push(ready);
    if (ready?.[HEADER_BYTES] === IDLE) {
      this.releaseSession();
      this.releaseSession = undefined;
    }
    // A synchronous reply would let a chain of queries starve timers and HTTP.
    setImmediate(() => this.push(Buffer.concat(reply)));
  }
}

/**
 * Lets many `pg` clients share one PGlite, as a pooler in transaction mode would: pass the result as their `stream`
 * option. Every client that has sent LISTEN gets every notification.
 */
export function createStreamFactory(database: PGlite): () => Duplex {
  const session = new Session(database);
  return () => new Connection(session);
}
