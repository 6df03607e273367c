// A `fetch` that validates each procedure's reply against the OpenAPI document, so that every API test checks it too.
import { type Schema, Validator } from '@cfworker/json-schema';
import { buildOpenApiDocument } from '../src/http/openapi';

/** For each procedure and status. This bounds the cost to tests that make thousands of calls. */
const MAX_CHECKED_REPLIES = 25;

interface ResponseObject {
  content: Record<string, { schema: Schema }>;
}

export interface OpenApiDocument {
  paths: Record<string, Record<string, { responses: Record<string, ResponseObject> }>>;
  components: { responses: { Failure: ResponseObject } };
}

let document: OpenApiDocument | undefined;
const validators = new Map<Schema, Validator>();
const replyCounts = new Map<string, number>();

/** Returns the violations of the document by a JSON reply. */
export function findReplyViolations(path: string, status: number, body: unknown) {
  document ??= JSON.parse(JSON.stringify(buildOpenApiDocument())) as OpenApiDocument;
  const response = status === 200 ? document.paths[path].post.responses[200] : document.components.responses.Failure;
  const { schema } = response.content['application/json'];
  return validators.getOrInsertComputed(schema, () => new Validator(schema)).validate(body).errors;
}

export async function fetchAndCheckReply(input: string | URL | Request, init?: RequestInit) {
  const response = await fetch(input, init);
  const { pathname, searchParams } = new URL(response.url);
  const isCall = pathname.startsWith('/trpc/') && !searchParams.has('batch');
  const isStream = response.headers.get('content-type')?.includes('event-stream');
  if (isStream || init?.method === 'HEAD' || init?.method === 'OPTIONS' || (response.ok && !isCall)) return response;
  if (!isCall && !pathname.startsWith('/files/')) return response;
  const key = `${pathname} ${response.status}`;
  const replyCount = replyCounts.get(key) ?? 0;
  if (replyCount >= MAX_CHECKED_REPLIES) return response;
  replyCounts.set(key, replyCount + 1);
  const violations = findReplyViolations(pathname, response.status, await response.clone().json());
  if (violations.length > 0)
    throw new Error(`The reply of ${key} violates the OpenAPI document: ${JSON.stringify(violations.slice(-3))}`);
  return response;
}
