import type { MessageCatalogue } from './types';

const SEPARATE_SCHEMA_ADVICE = 'Give Itemwise its own database, or its own schema with ?schema=NAME in DATABASE_URL.';

/** Errors about the database and its data directory. */
export const DATABASE_MESSAGES = {
  'data-directory-locked': ({ directory }: { directory: string }, { formatSetting }) =>
    `A running Itemwise service holds the data directory ${directory}. Stop it or, where the command has that option, reach it with ${formatSetting('server')}.`,
  'storage-full': (_, { frontEnd }) =>
    frontEnd === 'command'
      ? 'A disk is full: that of the output, the database or the temporary directory. Free some space, and try again.'
      : "The disk of the service's database or temporary directory is full. Try again when its operator has freed some space.",
  'disk-full': ({ directory, minMegabytes }: { directory: string; minMegabytes: number }) =>
    `The disk that holds ${directory} has under ${minMegabytes} MB free, so the database cannot work. Free some space, and try again.`,
  'invalid-schema-name': ({ schema, maxBytes }: { schema: string; maxBytes: number }) =>
    `The schema in DATABASE_URL must have at most ${maxBytes} bytes and no double quote; received ${schema}.`,
  'installation-in-public-schema': ({ schema }: { schema: string }) =>
    `DATABASE_URL names the schema "${schema}", but this database's Itemwise data is in "public", because earlier releases ignored ?schema=. Remove that parameter. After one start without it, "${schema}" can hold a separate installation.`,
  'foreign-migration': ({ schema, migration }: { schema: string; migration: string }) =>
    `Another application uses the schema "${schema}": its table _prisma_migrations lists ${migration}, which is not an Itemwise migration. ${SEPARATE_SCHEMA_ADVICE}`,
  'unknown-later-migration': ({ schema, migration }: { schema: string; migration: string }) =>
    `The table _prisma_migrations in the schema "${schema}" lists ${migration}, which this release does not have. If a later release of Itemwise applied it, use that release. Otherwise another application shares the table, and needs its own schema.`,
  'schema-name-conflict': ({ schema, detail }: { schema: string; detail: string }) =>
    `The schema "${schema}" has an object that Itemwise did not create, under a name that it needs: ${detail}. Nothing was changed. ${SEPARATE_SCHEMA_ADVICE}`,
  'migration-edited': ({ migration }: { migration: string }) =>
    `The migration ${migration} was edited after this database applied it.`,
  'postgres-major-mismatch': ({
    directory,
    storedMajor,
    expectedMajor,
  }: Record<'directory' | 'storedMajor' | 'expectedMajor', string>) =>
    `The data directory ${directory} was written by Postgres ${storedMajor}, and this release embeds Postgres ${expectedMajor}. Nothing was changed. Run "itemwise backup FILE" with the release that wrote it, and then "itemwise restore FILE" with this release and a new ITEMWISE_DATA_DIR.`,
  'no-data-directory': ({ directory }: { directory: string }) =>
    `There is no database in ${directory}. Set ITEMWISE_DATA_DIR or DATABASE_URL as the service has it.`,
  'no-installation': ({ schema }: { schema: string }) =>
    `The database has no Itemwise tables in the schema "${schema}". Set DATABASE_URL as the service has it.`,
  'backup-exists': () => 'This file exists. Choose another name, or add --overwrite.',
  'backup-directory-missing': () => 'The directory of this file does not exist.',
  'backup-path-not-a-file': () => 'This is a directory or a device. Give the name of the file to create.',
  'backup-not-found': () => 'This does not exist, or is not a regular file.',
  'not-a-backup': () => 'This is not a file that "itemwise backup" wrote. Nothing was restored.',
  'backup-truncated': () => 'The backup is incomplete: its end is missing. Nothing was restored.',
  'backup-corrupt': ({ detail }: { detail: string }) => `The backup is corrupt (${detail}). Nothing was restored.`,
  'backup-format-unsupported': ({ formatVersion }: { formatVersion: number }) =>
    `The backup has format version ${formatVersion}, which needs a later release of Itemwise. Nothing was restored.`,
  'backup-migration-unknown': ({ migration, software }: { migration: string; software: string }) =>
    `The backup has the migration ${migration}, which this release lacks. Restore it with Itemwise ${software} or later. Nothing was restored.`,
  'restore-target-not-empty': ({ table }: { table: string }) =>
    `The database is not empty: the table "${table}" has rows. Nothing was changed. Set ITEMWISE_DATA_DIR to a new directory, or DATABASE_URL to an empty database.`,
  'restore-target-in-use': () =>
    'An Itemwise process has used the database in the last 15 seconds. Stop every API and worker, and restore again.',
  'restore-unfinished': () =>
    'A restore into this database has not finished, so it holds no data. Run "itemwise restore FILE" again, or use another database.',
} satisfies MessageCatalogue;
