import { PrismaPg } from '@prisma/adapter-pg';
import { connectToDatabase, type DatabaseConnection, type DatabaseLocation } from './connection';
import type { EmbeddedMaintenance } from './embedded/maintenance';
import { type Prisma, PrismaClient } from './generated/client';
import { migrateDatabase } from './migrate';

/** The client or a transaction. The embedded database has one session, so using the client in a transaction deadlocks. */
export type DatabaseClient = Prisma.TransactionClient;

export interface Store extends DatabaseConnection {
  prisma: PrismaClient;
  embedded: boolean;
  /** Present for an embedded database. A server is maintained by its operator. */
  maintenance?: EmbeddedMaintenance;
}

/** Connects and applies pending migrations. `onError` receives the errors of idle connections and of maintenance. */
export async function openStore(
  location: DatabaseLocation,
  onError: (error: Error) => void = () => {},
): Promise<Store> {
  const database = await connectToDatabase(location, onError);
  const { schema } = database;
  const pool = database.createPool(schema);
  const prisma = new PrismaClient({
    adapter: new PrismaPg(pool, { schema }),
    errorFormat: 'minimal',
    transactionOptions: { maxWait: 60_000, timeout: 120_000 },
  });
  let maintenance: EmbeddedMaintenance | undefined;
  const close = async (): Promise<void> => {
    await maintenance?.stop();
    await prisma.$disconnect();
    await pool.end();
    await database.close();
  };
  try {
    await migrateDatabase(pool, schema);
    if ('directory' in location) {
      const { EmbeddedMaintenance } = await import('./embedded/maintenance');
      maintenance = new EmbeddedMaintenance(pool, location.directory, onError);
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { ...database, prisma, embedded: 'directory' in location, maintenance, close };
}
