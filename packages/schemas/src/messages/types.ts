import * as z from 'zod';

/** The code of a message stored in format 1, which has only its text. */
export const UNCODED = 'uncoded';

/** A JSON value. Each code's template gives the exact type. */
export type ParameterValue = string | number | boolean | object | null | undefined;

/** A message as it is stored or sent. Its code may come from another release. */
export const codedMessageSchema = z.object({
  code: z.string().default(UNCODED),
  parameters: z.record(z.string(), z.unknown() as z.ZodType<ParameterValue>).default({}),
});

/** `message` names settings as the library and the API do. */
export const renderedMessageSchema = codedMessageSchema.extend({ message: z.string() });

export type CodedMessage = z.output<typeof codedMessageSchema>;
export type RenderedMessage = z.output<typeof renderedMessageSchema>;

export type SettingValue = string | number | boolean;

/** What differs between front ends when a message is formatted. */
export interface MessageContext {
  frontEnd: 'command' | 'library' | 'portal';
  /** Names a setting, given its camel-case name in the library, and optionally a value for it. */
  formatSetting: (name: string, value?: SettingValue) => string;
}

export interface TemplateContext extends MessageContext {
  /** Formats a message that is a parameter of another, such as its cause. */
  formatNested: (message: RenderedMessage) => string;
}

/** Maps each kebab-case code to its template. The type of a template's first argument is the code's parameters. */
export type MessageCatalogue = Record<string, (parameters: never, context: TemplateContext) => string>;
