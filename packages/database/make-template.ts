// Writes the template archive of the embedded database, if it does not exist. Postgres's initdb takes several times
// the time and memory of unpacking its result, so the build runs it once.
import { writeFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { resolvePackagePath } from '@itemwise/package-paths';

const database = await PGlite.create();
const archive = await database.dumpDataDir('gzip');
writeFileSync(resolvePackagePath('dist/postgres.tar.gz'), Buffer.from(await archive.arrayBuffer()));
await database.close();
