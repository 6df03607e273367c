// The `fetch` of the service's clients. It turns a reply from a proxy into an error in the service's own format.
import * as z from 'zod';
import type { Message } from './messages/catalogue';
import { renderMessage } from './messages/render';
import { obeyRetryAfter } from './retry-after';

/** tRPC's JSON-RPC number for each code that is used here. */
const RPC_CODES = {
  FORBIDDEN: -32003,
  PAYLOAD_TOO_LARGE: -32013,
  TOO_MANY_REQUESTS: -32029,
  BAD_GATEWAY: -32603,
  GATEWAY_TIMEOUT: -32603,
};
/** 524 is Cloudflare's. */
const TIMEOUT_STATUSES = [408, 504, 524];

const serviceErrorSchema = z.object({ error: z.object({ data: z.object({ httpStatus: z.int() }) }) });

async function isServiceReply(response: Response): Promise<boolean> {
  const { ok, headers } = response;
  const isData = /json|event-stream/.test(headers.get('content-type') ?? '');
  if (ok) return isData || headers.has('content-disposition');
  if (!isData) return false;
  const body: unknown = await response
    .clone()
    .json()
    .catch(() => undefined);
  // The reply to a batch of calls is an array.
  return [body].flat().some((entry) => serviceErrorSchema.safeParse(entry).success);
}

function classifyReply({ ok, status, headers }: Response): [code: keyof typeof RPC_CODES, reason: Message] {
  const parameters = { status };
  if (ok && headers.get('content-type')?.includes('html')) return ['FORBIDDEN', { code: 'proxy-web-page' }];
  // A browser gives a redirect the status 0, and hides its target. The target's query may hold a secret.
  if (!ok && status < 400)
    return ['FORBIDDEN', { code: 'proxy-redirect', parameters: { location: headers.get('location')?.split('?')[0] } }];
  if (status === 413) return ['PAYLOAD_TOO_LARGE', { code: 'proxy-body-too-large' }];
  if (status === 429) return ['TOO_MANY_REQUESTS', { code: 'proxy-rate-limited' }];
  if ([401, 403, 511].includes(status)) return ['FORBIDDEN', { code: 'proxy-denied', parameters }];
  if (TIMEOUT_STATUSES.includes(status)) return ['GATEWAY_TIMEOUT', { code: 'proxy-timeout', parameters }];
  if (status === 502 || status === 503) return ['BAD_GATEWAY', { code: 'proxy-service-unreachable', parameters }];
  return ['BAD_GATEWAY', { code: 'foreign-reply', parameters }];
}

/** Whether sending `body` consumes it: it is a web stream, a Node stream or an iterator. */
function isSingleUse(body: unknown): boolean {
  return ['getReader', 'pipe', 'next'].some((method) => method in Object(body));
}

/**
 * Pass this as the `fetch` option of a tRPC link. If a proxy answers in the service's place, the call then fails with
 * a `reason` such as `proxy-body-too-large`, and not with a JSON syntax error. It follows no redirect.
 * After a 429 with `Retry-After`, it waits and sends the request again, unless the body is a stream.
 */
export async function fetchFromService(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const sendRequest = (): Promise<Response> =>
    fetch(input instanceof Request ? input.clone() : input, { redirect: 'manual', ...init });
  const response = await (isSingleUse(init?.body) ? sendRequest() : obeyRetryAfter(sendRequest, init?.signal));
  if (await isServiceReply(response)) return response;
  void response.body?.cancel().catch(() => {});
  const [code, cause] = classifyReply(response);
  const { message, ...reason } = renderMessage(cause);
  const httpStatus = response.status >= 400 ? response.status : code === 'FORBIDDEN' ? 403 : 502;
  const retryAfter = response.headers.get('retry-after');
  return Response.json(
    { error: { message, code: RPC_CODES[code], data: { code, httpStatus, reason, faults: null } } },
    { status: Math.min(httpStatus, 599), headers: retryAfter ? { 'retry-after': retryAfter } : {} },
  );
}
