import { checkResponses } from '@itemwise/io';
import { getExamineeResult } from '@itemwise/pipeline';
import { type ExamineeResult, InputError, type Reporting, type ResponseRecord } from '@itemwise/schemas';
import { scoreRows, type ScoringBasis } from './score-rows';

export async function scoreRecord(input: {
  record: ResponseRecord;
  basis: ScoringBasis;
  reporting: Reporting;
}): Promise<ExamineeResult> {
  const { record, basis, reporting } = input;
  const responses = checkResponses([record], basis.calibration);
  if (responses.ids.length !== 1) throw new InputError({ code: 'single-examinee-required' });
  const results = await scoreRows({ responses, rows: new Float64Array(1) }, basis, { threads: 1 });
  return getExamineeResult(results, 0, reporting);
}
