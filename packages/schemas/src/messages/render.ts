import { type Message, MESSAGE_CATALOGUES } from './catalogue';
import { LIBRARY_CONTEXT } from './contexts';
import { type CodedMessage, type MessageCatalogue, type MessageContext, type RenderedMessage, UNCODED } from './types';

const TEMPLATES = new Map(MESSAGE_CATALOGUES.flatMap((catalogue: MessageCatalogue) => Object.entries(catalogue)));

/** A message's text for one front end. A stored message whose code is unknown to this release keeps its stored text. */
export function formatMessage(message: Message | RenderedMessage, context: MessageContext = LIBRARY_CONTEXT): string {
  const template = TEMPLATES.get(message.code);
  if (!template) return 'message' in message ? message.message : message.code;
  const formatNested = (nested: RenderedMessage): string => formatMessage(nested, context);
  return template((message.parameters ?? {}) as never, { ...context, formatNested });
}

/** The code and parameters, with the text for the library and the API. A rendered message keeps its text. */
export function renderMessage(message: Message | RenderedMessage): RenderedMessage {
  const text = 'message' in message ? message.message : formatMessage(message);
  return { code: message.code, parameters: message.parameters ?? {}, message: text };
}

/** Warnings as text and, at the same indices, as codes. A format-1 file has only the text. */
export interface WarningFields {
  warnings: string[];
  codedWarnings?: CodedMessage[];
}

export function createWarningFields(messages: readonly (Message | RenderedMessage)[]): Required<WarningFields> {
  const rendered = messages.map(renderMessage);
  return {
    warnings: rendered.map(({ message }) => message),
    codedWarnings: rendered.map(({ code, parameters }) => ({ code, parameters })),
  };
}

/** The inverse of `createWarningFields`. A warning that has only text gets the code `UNCODED`. */
export function listWarnings({ warnings, codedWarnings }: WarningFields): RenderedMessage[] {
  return warnings.map((message, index) => ({ code: UNCODED, parameters: {}, ...codedWarnings?.[index], message }));
}
