// PGlite runs Postgres in single-user mode, which has no checkpointer and no autovacuum. This does their work.
import { closeSync, existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';
import type pg from 'pg';
import { getCheckpointLockPath, hasFreeSpace } from './data-directory';

const MEBIBYTE = 1024 ** 2;
const POLL_INTERVAL_MS = 1_000;
const CHECKPOINT_LOG_BYTES = 32 * MEBIBYTE;
/** A backup postpones checkpoints only up to this much log, in case it is suspended. */
const MAX_POSTPONED_LOG_BYTES = 1024 * MEBIBYTE;
const VACUUM_LOG_BYTES = 256 * MEBIBYTE;
const VACUUM_INTERVAL_MS = 600_000;
const FIRST_VACUUM_DELAY_MS = 60_000;

export class EmbeddedMaintenance {
  private readonly stopping = new AbortController();
  private readonly loop: Promise<void>;
  /** Holds the id of the last erasure's audit entry once its rows have left the disk. */
  private readonly purgeRecordPath: string;
  private purgeQueue = Promise.resolve();

  constructor(
    private readonly pool: pg.Pool,
    private readonly directory: string,
    onError: (error: Error) => void,
  ) {
    this.purgeRecordPath = join(directory, 'purged');
    closeSync(openSync(getCheckpointLockPath(directory), 'a', 0o600));
    this.loop = this.runPeriodically(onError);
  }

  hasFreeSpace(): Promise<boolean> {
    return hasFreeSpace(this.directory);
  }

  /**
   * If there has been an erasure since the last purge, removes deleted rows from the tables' files, the planner's
   * statistics and the write-ahead log. Other queries wait while a table is rewritten.
   */
  purgeErasedRows(): Promise<void> {
    const purge = this.purgeQueue.then(async () => {
      const { rows } = await this.pool.query<{ id: string | null }>(
        `SELECT max(id)::text AS id FROM "AuditEntry" WHERE action = 'examinee.erase'`,
      );
      const [{ id }] = rows;
      if (id === null || (existsSync(this.purgeRecordPath) && readFileSync(this.purgeRecordPath, 'utf8') === id))
        return;
      for (const table of await this.listTables(['public'])) await this.pool.query(`VACUUM (FULL, ANALYZE) ${table}`);
      await this.pool.query('VACUUM FULL pg_statistic');
      // A checkpoint deletes the segments before the current one. A backup that is copying them starts again.
      await this.pool.query('SELECT pg_switch_wal(); CHECKPOINT');
      writeFileSync(this.purgeRecordPath, id);
    });
    this.purgeQueue = purge.catch(() => {});
    return purge;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.loop, this.purgeQueue]);
  }

  private async listTables(schemas: string[]): Promise<string[]> {
    const { rows } = await this.pool.query<{ name: string }>(
      `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname = ANY($1)`,
      [schemas],
    );
    return rows.map(({ name }) => name);
  }

  private async readLogPosition(): Promise<number> {
    const { rows } = await this.pool.query<{ bytes: string }>(`SELECT pg_current_wal_insert_lsn() - '0/0' AS bytes`);
    return Number(rows[0].bytes);
  }

  /** Returns false if a backup has postponed the checkpoint. */
  private async tryCheckpoint(logBytes: number): Promise<boolean> {
    const descriptor = openSync(getCheckpointLockPath(this.directory), 'a', 0o600);
    try {
      if (!tryLock(descriptor) && logBytes < MAX_POSTPONED_LOG_BYTES) return false;
      await this.pool.query('CHECKPOINT');
      return true;
    } finally {
      closeSync(descriptor);
    }
  }

  /** One statement per table lets other queries run in between. */
  private async vacuumTables(): Promise<void> {
    for (const table of await this.listTables(['public', 'bullmq', 'pg_catalog'])) {
      if (!this.stopping.signal.aborted) await this.pool.query(`VACUUM (ANALYZE) ${table}`);
    }
  }

  private async runPeriodically(onError: (error: Error) => void): Promise<void> {
    // Postgres makes a checkpoint as it stops or recovers.
    let checkpointPosition = await this.readLogPosition().catch(() => 0);
    let vacuumPosition = checkpointPosition;
    let nextVacuumTime = performance.now() + FIRST_VACUUM_DELAY_MS;
    let nextPurgeTime = 0;
    const { signal } = this.stopping;
    while (await sleep(POLL_INTERVAL_MS, true, { signal, ref: false }).catch(() => false)) {
      try {
        const position = await this.readLogPosition();
        const logBytes = position - checkpointPosition;
        if (logBytes >= CHECKPOINT_LOG_BYTES && (await this.tryCheckpoint(logBytes))) checkpointPosition = position;
        if (position - vacuumPosition >= VACUUM_LOG_BYTES || performance.now() >= nextVacuumTime) {
          vacuumPosition = position;
          nextVacuumTime = performance.now() + VACUUM_INTERVAL_MS;
          await this.vacuumTables();
        }
        // Finishes a purge that a crash or a full disk interrupted.
        if (performance.now() >= nextPurgeTime) {
          nextPurgeTime = performance.now() + VACUUM_INTERVAL_MS;
          await this.purgeErasedRows();
        }
      } catch (error) {
        onError(error as Error);
      }
    }
  }
}
