// Finds Itemwise's tables, which may share their schema with another application's.
import type pg from 'pg';
import type { Migration } from '../migrate';

export interface Column {
  name: string;
  type: string;
  /** The quoted name of the sequence that the column owns. */
  sequence: string | null;
}

export interface Table {
  name: string;
  columns: Column[];
}

/** Lists the names that `migrations` give to tables or types, including those that a later one drops. */
export function listCreatedNames(migrations: Migration[], kind: 'TABLE' | 'TYPE'): string[] {
  const pattern = new RegExp(`(?:CREATE ${kind}|ALTER ${kind} "\\w+" RENAME TO) "(\\w+)"`, 'g');
  return migrations.flatMap(({ sql }) => Array.from(sql.matchAll(pattern), ([, name]) => name));
}

/** Describes the tables of the current schema that `migrations` have created. Leaves out generated columns. */
export async function describeTables(client: pg.ClientBase, migrations: Migration[]): Promise<Table[]> {
  const { rows } = await client.query<Table>(
    `SELECT c.relname AS name, json_agg(json_build_object(
       'name', a.attname, 'type', a.atttypid::regtype, 'sequence', pg_get_serial_sequence(c.oid::regclass::text, a.attname)
     ) ORDER BY a.attnum) AS columns
     FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
     WHERE n.nspname = current_schema() AND c.relkind = 'r' AND c.relname = ANY($1)
       AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
     GROUP BY c.relname ORDER BY c.relname`,
    [listCreatedNames(migrations, 'TABLE')],
  );
  return rows;
}
