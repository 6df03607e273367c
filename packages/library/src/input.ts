import * as io from '@itemwise/io';
import { definitionFilesSchema } from '@itemwise/schemas';
import { withStrictSettings } from './strict-settings';

export {
  type Cell,
  checkResponses,
  csvHeader,
  csvRows,
  definitionOutputs,
  type DefinitionSources,
  type ImportResult,
  importResponses,
  type ItemBankOptions,
  readCalibration,
  readResponses,
  type ResponsesDefinition,
  responsesTable,
  type Rows,
  selectBankItems,
  type Source,
  writeOutputs,
  xlsxStream,
} from '@itemwise/io';
export { checkDefinition } from '@itemwise/responses';

export const readDefinition: typeof io.readDefinition = withStrictSettings(io.readDefinition, 0, definitionFilesSchema);
