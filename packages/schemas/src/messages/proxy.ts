import type { MessageCatalogue } from './types';

/** Errors that a client reports when something other than the service has answered it. */
export const PROXY_MESSAGES = {
  'proxy-body-too-large': () =>
    "A proxy in front of the service rejected the request as too large (HTTP 413), so nothing was stored. Its administrator must raise its body limit, such as nginx's client_max_body_size.",
  'proxy-rate-limited': () => 'A proxy in front of the service is limiting requests (HTTP 429). Try again later.',
  'proxy-denied': ({ status }: { status: number }) =>
    `A proxy in front of the service denied the request, or needs its own credentials (HTTP ${status}).`,
  'proxy-service-unreachable': ({ status }: { status: number }) =>
    `A proxy answered that it cannot reach the service (HTTP ${status}). Check that the service is running, and try again.`,
  'proxy-timeout': ({ status }: { status: number }) =>
    `A proxy in front of the service timed out (HTTP ${status}). The service may still have carried out the request.`,
  'proxy-redirect': ({ location }: { location?: string }, { frontEnd }) =>
    `The request was redirected${location ? ` to ${location}` : ''}, as by a proxy that needs a sign-in or HTTPS. ` +
    (frontEnd === 'portal'
      ? 'Reload this page.'
      : "Use the final address, or have the proxy pass the service's tokens."),
  'proxy-web-page': (_parameters: never, { frontEnd }) =>
    "A web page answered instead of the service, such as a proxy's sign-in page. " +
    (frontEnd === 'portal' ? 'Reload this page.' : "Check the address, or have the proxy pass the service's tokens."),
  'foreign-reply': ({ status }: { status: number }) =>
    `Something other than an Itemwise service answered, with HTTP ${status}. Check the address and any proxy.`,
} satisfies MessageCatalogue;
