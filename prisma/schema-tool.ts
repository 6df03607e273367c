// `npm run schema -- check` fails if the migrations do not give schema.prisma. `npm run schema -- new NAME` writes the
// migration that closes the gap. Both use Prisma's WebAssembly engine on a database in memory, and need no server.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { PGlite } from '@electric-sql/pglite';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import pg from 'pg';
import { readTemplateArchive } from '../packages/database/src/embedded/embedded-database';
import { migrateDatabase } from '../packages/database/src/migrate';
import { createStreamFactory } from '../packages/database/src/embedded/pglite-bridge';

const { CHAR, TEXT } = pg.types.builtins;
/** The catalogue's types "char" and name, and their arrays, which the adapter refuses, as text and text[]. */
const AS_TEXT: Record<number, number> = { [CHAR]: TEXT, 19: TEXT, 1002: 1009, 1003: 1009 };

function startEngine(): void {
  const path = createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm/schema_engine_bg');
  const imports = bindings as unknown as WebAssembly.ModuleImports & { __wbg_set_wasm(exports: unknown): void };
  const code = new WebAssembly.Module(readFileSync(path.replace(/js$/, 'wasm')));
  const { exports } = new WebAssembly.Instance(code, { './schema_engine_bg.js': imports });
  Object.assign(globalThis, { PRISMA_WASM_PANIC_REGISTRY: { set_message: console.error } });
  imports.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as () => void)();
}

/** Creates an adapter through which the engine can read Postgres's catalogue. */
async function createCatalogueAdapter(pool: pg.Pool): Promise<PrismaPg> {
  let lastTypes: number[] = [];
  const query = pool.query.bind(pool);
  Object.assign(pool, {
    async query(config: pg.QueryConfig, values?: unknown[]) {
      const parsers = config.types ?? pg.types;
      const getTypeParser = (type: number): unknown => parsers.getTypeParser(AS_TEXT[type] ?? type);
      const result = await query({ ...config, types: { getTypeParser } }, values);
      lastTypes = result.fields.map((field) => field.dataTypeID);
      for (const field of result.fields) field.dataTypeID = AS_TEXT[field.dataTypeID] ?? field.dataTypeID;
      return result;
    },
  });
  const factory = new PrismaPg(pool);
  const adapter = await factory.connect();
  const queryRaw = adapter.queryRaw.bind(adapter);
  adapter.queryRaw = async (request) => {
    const result = await queryRaw(request);
    const columnTypes = result.columnTypes.map((type, k) => (lastTypes[k] === CHAR ? ColumnTypeEnum.Character : type));
    return { ...result, columnTypes };
  };
  factory.connect = async () => adapter;
  return factory;
}

/** Returns the SQL that changes the migrated database to the schema, or undefined if they match. */
async function computeSchemaDiff(pool: pg.Pool): Promise<string | undefined> {
  const content = readFileSync('prisma/schema.prisma', 'utf8');
  const files = [{ path: 'schema.prisma', content }];
  const applied = await migrateDatabase(pool);
  const adapter = bindMigrationAwareSqlAdapterFactory(await createCatalogueAdapter(pool));
  const engine = await bindings.SchemaEngine.new({ datamodels: [['schema.prisma', content]] }, () => {}, adapter);
  const request = { schema: { files }, baseDirectoryPath: '.', force: false, compositeTypeDepth: 0, namespaces: null };
  const { exitCode, stdout } = await engine.diff({
    from:
      applied.length === 0
        ? { tag: 'empty' }
        : { tag: 'schemaDatamodel', files: (await engine.introspect(request)).schema.files },
    to: { tag: 'schemaDatamodel', files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : (stdout ?? '');
}

const [action, name] = process.argv.slice(2);
startEngine();
const database = await PGlite.create({ loadDataDir: readTemplateArchive() });
const pool = new pg.Pool({ stream: createStreamFactory(database), user: 'postgres' });
const sql = await computeSchemaDiff(pool);
await pool.end();
await database.close();

if (sql === undefined) {
  console.log('The migrations give the schema.');
} else if (action === 'new' && name) {
  const directory = `prisma/migrations/${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}_${name}`;
  mkdirSync(directory);
  writeFileSync(`${directory}/migration.sql`, sql);
  console.log(`Wrote ${directory}/migration.sql`);
} else {
  console.error(`The migrations lack this. Write it with "npm run schema -- new NAME".\n\n${sql}`);
  process.exitCode = 1;
}
