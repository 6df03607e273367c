import { formatCount } from '@itemwise/schemas';
import type { Command } from 'commander';
import { withControl } from '../job';

/** The database is the service's: `DATABASE_URL`, or else `ITEMWISE_DATA_DIR`. */
export function addBackupCommands(program: Command): void {
  program
    .command('backup')
    .description("write the service's database to a file, while the service runs")
    .argument('<file>', 'the backup to create')
    .option('--overwrite', 'replace the file if it exists')
    .action(async (file: string, { overwrite }: { overwrite?: boolean }) => {
      const { createBackup } = await import('@itemwise/database');
      const { database } = (await import('@itemwise/service')).readSettings();
      const rowCount = await withControl(undefined, (control) =>
        createBackup(database, file, { ...control, overwrite }),
      );
      console.error(`Wrote ${formatCount(rowCount, 'database row')} to ${file}`);
    });

  program
    .command('restore')
    .description('load a backup into an empty database, embedded or on a Postgres server')
    .argument('<file>', 'a file that "itemwise backup" wrote')
    .action(async (file: string) => {
      const { restoreBackup } = await import('@itemwise/database');
      const { database } = (await import('@itemwise/service')).readSettings();
      const { rowCount, createdAt } = await withControl(undefined, (control) => restoreBackup(database, file, control));
      const target = 'url' in database ? 'the database at DATABASE_URL' : database.directory;
      console.error(`Restored ${formatCount(rowCount, 'database row')} from the backup of ${createdAt} into ${target}`);
    });
}
