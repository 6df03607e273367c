import { destination, type Logger, pino } from 'pino';

/** An error without its other fields, which can hold a query's values or a connection's password. */
function serializeError(error: Error & { code?: string }): object {
  // Prisma quotes the whole of a query that it finds malformed.
  const message = error.name === 'PrismaClientValidationError' ? 'A query was malformed.' : error.message;
  const source = error.cause instanceof Error ? error.cause : error;
  const stack = source.stack?.split('\n').filter((line) => /^\s+at /.test(line));
  return { type: error.name, code: error.code, message, stack };
}

/** JSON lines on standard error. They hold no tokens, no responses, and no examinee's id. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: serializeError },
    },
    destination({ dest: process.stderr.fd, sync: true }),
  );
}
