import * as itemAnalysis from '@itemwise/item-analysis';
import { comparisonSettingsSchema, reviewSettingsSchema } from '@itemwise/schemas';
import { CONTROL_SETTING_NAMES, withStrictSettings } from './strict-settings';

export {
  analyseItems,
  candidateModels,
  type CompareOptions,
  comparisonOutputs,
  describeComparison,
  describeItemAnalysis,
  describePersonFit,
  describeReview,
  itemAnalysisOutputs,
  personFitOutputs,
  type ReviewOptions,
  reviewOutputs,
} from '@itemwise/item-analysis';
export {
  type ComparedModel,
  FLAG_TITLES,
  type FlagCode,
  flaggedFirst,
  type GroupDif,
  type ItemAnalysis,
  type ItemCurves,
  type ItemFit,
  type ItemFlag,
  type ItemReview,
  type ItemStatistics,
  type ModelComparison,
  type ModelFit,
  type PersonFit,
  TEST_FLAG_TITLES,
  type TestFlag,
  type TestReview,
} from '@itemwise/schemas';

export const reviewTest: typeof itemAnalysis.reviewTest = withStrictSettings(
  itemAnalysis.reviewTest,
  2,
  reviewSettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const compareModels: typeof itemAnalysis.compareModels = withStrictSettings(
  itemAnalysis.compareModels,
  1,
  comparisonSettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const personFit: typeof itemAnalysis.personFit = withStrictSettings(
  itemAnalysis.personFit,
  2,
  CONTROL_SETTING_NAMES,
);
