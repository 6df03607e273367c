import { computeSamplingWeights, recodeResponses, type Responses, tallyItems } from '@itemwise/responses';
import { computeItemStatistics } from './classical/item-statistics';
import { omitMissingFields } from './moments';
import { orientRestScores } from './classical/orientation';
import { createRawScoreLayout } from './classical/raw-score-layout';
import { isItemPool, sumRestAbilities } from './classical/rest-abilities';
import { sumRestScores } from './classical/rest-scores';
import { type Calibration, InputError, type ItemAnalysis, type ReviewSettings } from '@itemwise/schemas';
import { findTestFlags } from './administration/test-flags';
import { analyseDif } from './dif/analyse-dif';
import { findClassicalFlags } from './flags';
import { createNoteFields } from './notes';
import { getModelledItems } from './sample';

/**
 * Computes each item's difficulty, item-rest correlation, option table and flags in two passes over the cells, the
 * flags of the whole test, and DIF if `settings.group` is set. `settings` defaults to the calibration's.
 */
export function analyseItems(
  inputResponses: Responses,
  calibration: Calibration,
  settings: ReviewSettings = calibration.settings,
): ItemAnalysis {
  const responses = recodeResponses(inputResponses, calibration.items);
  const weights = computeSamplingWeights(responses, settings.weight);
  const tallies = tallyItems(responses);
  const layout = createRawScoreLayout(responses, tallies);
  const restSummary = sumRestScores(responses, layout, weights);
  const usesAbilities = isItemPool(responses) && getModelledItems(calibration).length > 0;
  const restScores = usesAbilities
    ? sumRestAbilities(responses, calibration, layout, weights)
    : orientRestScores(
        responses,
        layout,
        restSummary.items,
        tallies.map(({ answers }) => answers),
        weights,
      );
  const { group, referenceGroup } = settings;
  if (group === undefined && referenceGroup !== undefined) throw new InputError({ code: 'dif-reference-needs-group' });
  const flags = findTestFlags(responses, layout);
  const dif =
    group === undefined ? undefined : analyseDif(responses, calibration, layout, weights, { ...settings, group });
  return {
    examinees: restSummary.examinees,
    ...omitMissingFields({ alpha: restSummary.alpha, dif: dif?.groups }),
    ...(flags.length > 0 && { flags }),
    items: responses.items.map((item, j) => {
      const statistics = {
        ...computeItemStatistics(item, tallies[j], restScores[j]),
        ...omitMissingFields({ dif: dif?.items[j] }),
      };
      return { ...statistics, flags: findClassicalFlags(item, statistics, responses.ids.length, dif?.groups) };
    }),
    ...createNoteFields(dif?.notes ?? []),
  };
}
