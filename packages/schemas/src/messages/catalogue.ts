import { ACCESS_MESSAGES } from './access';
import { COMMAND_MESSAGES } from './command';
import { DATABASE_MESSAGES } from './database';
import { DEFINITION_MESSAGES } from './definition';
import { DIAGNOSIS_MESSAGES } from './diagnosis';
import { ESTIMATION_MESSAGES } from './estimation';
import { EXPORT_MESSAGES } from './exports';
import { INPUT_MESSAGES } from './input';
import { ITEM_ANALYSIS_MESSAGES } from './item-analysis';
import { ITEM_BANK_MESSAGES } from './item-banks';
import { PIPELINE_MESSAGES } from './pipeline';
import { POSTERIOR_MESSAGES } from './posterior';
import { PROGRAMME_MESSAGES } from './programme';
import { PROXY_MESSAGES } from './proxy';
import { RESPONSE_TABLE_MESSAGES } from './response-table';
import { RESPONSE_MESSAGES } from './responses';
import { SETTINGS_MESSAGES } from './settings';
import { SIMULATION_MESSAGES } from './simulation';
import { SURVEY_MESSAGES } from './survey';
import { WINDOW_MESSAGES } from './windows';

/** Each area's catalogue. A code is unique across them, and is never reused with other parameters: it may be stored. */
export const MESSAGE_CATALOGUES = [
  ACCESS_MESSAGES,
  COMMAND_MESSAGES,
  DATABASE_MESSAGES,
  DEFINITION_MESSAGES,
  DIAGNOSIS_MESSAGES,
  ESTIMATION_MESSAGES,
  EXPORT_MESSAGES,
  INPUT_MESSAGES,
  ITEM_ANALYSIS_MESSAGES,
  ITEM_BANK_MESSAGES,
  PIPELINE_MESSAGES,
  POSTERIOR_MESSAGES,
  PROGRAMME_MESSAGES,
  PROXY_MESSAGES,
  RESPONSE_MESSAGES,
  RESPONSE_TABLE_MESSAGES,
  SETTINGS_MESSAGES,
  SIMULATION_MESSAGES,
  SURVEY_MESSAGES,
  WINDOW_MESSAGES,
] as const;

/** Makes methods `never`, so that a `Map`, `Set`, `Date` or typed array is not assignable. */
type JsonOnly<Value> = Value extends (...args: never[]) => unknown
  ? never
  : Value extends object
    ? { [Key in keyof Value]: JsonOnly<Value[Key]> }
    : Value;

/** `parameters` is optional if the template does not declare any. */
type ParametersField<Template> = Template extends (parameters: infer Declared, context: never) => string
  ? [Declared] extends [never]
    ? { parameters?: Record<string, never> }
    : unknown extends Declared
      ? { parameters?: Record<string, never> }
      : { parameters: JsonOnly<Declared> }
  : never;

/** The union of one catalogue's messages. */
export type CatalogueMessage<Catalogue> = Catalogue extends unknown
  ? { [Code in keyof Catalogue]: { code: Code } & ParametersField<Catalogue[Code]> }[keyof Catalogue]
  : never;

/** A code with the parameters that its template declares. */
export type Message = CatalogueMessage<(typeof MESSAGE_CATALOGUES)[number]>;
export type MessageCode = Message['code'];
