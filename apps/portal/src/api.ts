import {
  type BatchPreview,
  type CodedMessage,
  type Fault,
  fetchFromService,
  type Identity,
  type Receipt,
} from '@itemwise/schemas';
import type { AppRouter } from '@itemwise/api';
import { MutationCache, type Query, QueryCache, QueryClient, queryOptions } from '@tanstack/react-query';
import {
  createTRPCClient,
  httpLink,
  httpSubscriptionLink,
  isTRPCClientError,
  splitLink,
  type TRPCClient,
} from '@trpc/client';
import { createTRPCOptionsProxy, type TRPCOptionsProxy } from '@trpc/tanstack-react-query';
import { clearDrafts } from './ui/draft';
import { explainUploadError } from './ui/files';

const url = '/trpc';
const SIGN_IN_POLL_INTERVAL_MS = 2_000;

/** The session's cookie goes with every call. */
export const client: TRPCClient<AppRouter> = createTRPCClient<AppRouter>({
  links: [
    splitLink({
      condition: ({ type }) => type === 'subscription',
      true: httpSubscriptionLink({ url }),
      false: httpLink({ url, fetch: fetchFromService }),
    }),
  ],
});

/** The tRPC error code, or undefined if the service did not respond. */
export function getErrorCode(error: unknown): string | undefined {
  return isTRPCClientError<AppRouter>(error) ? error.data?.code : undefined;
}

export function getErrorFaults(error: unknown): Fault[] {
  return (isTRPCClientError<AppRouter>(error) && error.data?.faults) || [];
}

export function getErrorReason(error: unknown): CodedMessage | undefined {
  return isTRPCClientError<AppRouter>(error) ? error.data?.reason : undefined;
}

export function isOutage(error: unknown): boolean {
  return isTRPCClientError<AppRouter>(error) && (error.data?.httpStatus ?? 500) >= 500;
}

let lastIdentity: Identity | undefined;

/** Who was last signed in on this page. */
export function getLastIdentity(): Identity | undefined {
  return lastIdentity;
}

export function getPrincipalKey({ userId, tokenId }: Identity): string | undefined {
  return userId ?? tokenId;
}

/** Discards the data of another principal, or refetches it after the same one has signed in again. */
function trackIdentity(identity: Identity): void {
  const filter = { predicate: ({ queryKey }: Query) => queryKey[0] !== 'identity' };
  if (!lastIdentity || getPrincipalKey(identity) !== getPrincipalKey(lastIdentity)) {
    queryClient.removeQueries(filter);
    clearDrafts();
  } else if (queryClient.getQueryData(['identity']) === null) {
    void queryClient.invalidateQueries(filter);
  }
  lastIdentity = identity;
}

/** Null while nobody is signed in. */
export const identityQuery = queryOptions({
  queryKey: ['identity'],
  async queryFn(): Promise<Identity | null> {
    const identity = await client.session.me.query().catch((error: Error) => {
      if (getErrorCode(error) === 'UNAUTHORIZED') return null;
      throw error;
    });
    if (identity) trackIdentity(identity);
    return identity;
  },
  // After a session ends, its user may sign in again in another tab.
  refetchInterval: ({ state }) => state.data === null && lastIdentity !== undefined && SIGN_IN_POLL_INTERVAL_MS,
});

export function setIdentity(identity: Identity): void {
  trackIdentity(identity);
  queryClient.setQueryData(identityQuery.queryKey, identity);
}

/** Other `UNAUTHORIZED` errors are about a credential in the input, and leave the session valid. */
function handleUnauthorized(error: Error): void {
  if (getErrorReason(error)?.code === 'token-required') queryClient.setQueryData(identityQuery.queryKey, null);
}

export function refreshAll(): Promise<void> {
  return queryClient.invalidateQueries();
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: handleUnauthorized }),
  // Few queries are live at once, so a change refreshes them all.
  mutationCache: new MutationCache({ onError: handleUnauthorized, onSuccess: () => void refreshAll() }),
  defaultOptions: {
    // The service may be on this machine, where being offline does not matter.
    queries: { networkMode: 'always', staleTime: 2_000, retry: (failures, error) => failures < 1 && isOutage(error) },
    mutations: { networkMode: 'always' },
  },
});

export const api: TRPCOptionsProxy<AppRouter> = createTRPCOptionsProxy<AppRouter>({ client, queryClient });

/** For the artefacts of a finished run, which are immutable. */
export const IMMUTABLE_QUERY_OPTIONS = { staleTime: 'static' } as const;

export interface Upload {
  windowId: string;
  file: File;
  correction: boolean;
  /** The window's revision when a correction was previewed. */
  revision?: number;
}

/** An upload's body is the file itself, so its other inputs go in the query string. */
function createUploadClient({ windowId, file, correction, revision }: Upload): typeof client.batches {
  const query = new URLSearchParams({ windowId, name: file.name, correction: String(correction) });
  if (revision !== undefined) query.set('revision', String(revision));
  return createTRPCClient<AppRouter>({ links: [httpLink({ url: `${url}?${query}`, fetch: fetchFromService })] })
    .batches;
}

export const previewUpload = (upload: Upload): Promise<BatchPreview> =>
  createUploadClient(upload)
    .preview.mutate(upload.file)
    .catch((error) => explainUploadError(upload.file, error));
export const sendUpload = (upload: Upload): Promise<Receipt> =>
  createUploadClient(upload)
    .upload.mutate(upload.file)
    .catch((error) => explainUploadError(upload.file, error));
