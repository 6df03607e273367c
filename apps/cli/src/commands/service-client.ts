import { fetchFromService, InputError } from '@itemwise/schemas';
import type { AppRouter } from '@itemwise/api';
import { createTRPCClient, httpLink, isTRPCClientError, type TRPCClient, TRPCClientError } from '@trpc/client';

/** The tRPC error codes that are caused by the input or the token. They exit with 2. */
const INPUT_ERROR_CODES = ['BAD_REQUEST', 'UNAUTHORIZED', 'FORBIDDEN', 'PAYLOAD_TOO_LARGE'];
const CLOSED_CONNECTION_CODES = ['EPIPE', 'ECONNRESET', 'UND_ERR_SOCKET'];

export interface Connection {
  url: string;
  api: TRPCClient<AppRouter>;
  /** A raw HTTP request, such as an upload or a download. It throws the same errors as `api`. */
  request(path: string, init?: RequestInit): Promise<Response>;
}

export function connectToService(server: string, token: string | undefined = process.env.ITEMWISE_TOKEN): Connection {
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new InputError({ code: 'invalid-server-url', parameters: { server } });
  }
  if (!token?.trim()) throw new InputError({ code: 'server-token-missing' });
  const url = server.replace(/(\/trpc)?\/*$/, '');
  const headers = { authorization: `Bearer ${token.trim()}` };
  return {
    url,
    api: createTRPCClient<AppRouter>({ links: [httpLink({ url: `${url}/trpc`, headers, fetch: fetchFromService })] }),
    async request(path, init) {
      // To follow a redirect, fetch would keep a copy of the whole upload.
      const options = {
        ...init,
        headers: { ...headers, ...init?.headers },
        duplex: 'half',
        redirect: 'error',
        window: null,
      } as const;
      const response = await fetchFromService(url + path, options).catch((error: Error) => {
        init?.signal?.throwIfAborted();
        if (init?.body && CLOSED_CONNECTION_CODES.includes((error.cause as NodeJS.ErrnoException)?.code ?? '')) {
          const causes = 'A proxy may limit the size of requests, or the service may have stopped.';
          throw new Error(`The connection to ${server} closed during the upload. ${causes}`, { cause: error });
        }
        throw error.cause instanceof InputError ? error.cause : TRPCClientError.from(error);
      });
      if (!response.ok) throw TRPCClientError.from(await response.json().catch((error: Error) => error));
      return response;
    },
  };
}

/** Whether a retry might succeed: there was no response, or its status was 500 or above. */
export function isTransientError(error: unknown): boolean {
  return isTRPCClientError<AppRouter>(error) && (error.data?.httpStatus ?? 500) >= 500;
}

/** Runs `work`, and converts tRPC errors to `InputError` or to a connection error that names `server`. */
export async function translateServiceErrors<Result>(server: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!isTRPCClientError<AppRouter>(error)) throw error;
    if (!error.data) {
      const detail = (error.cause?.cause as Error | undefined)?.message ?? error.message;
      throw new Error(`No Itemwise service answered at ${server}: ${detail}`, { cause: error });
    }
    if (!INPUT_ERROR_CODES.includes(error.data.code)) throw error;
    const { faults, reason } = error.data;
    throw new InputError(faults ?? { ...reason, message: error.message });
  }
}
