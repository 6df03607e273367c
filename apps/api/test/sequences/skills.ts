import { simulateDiagnosis } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import { toRecords } from '../harness';
import type { SteppedService } from '../stepped-service';
import { openReleasedScenario } from './scenario';

export function defineSkillSequences(getService: () => SteppedService) {
  test('the same answer sheets get the same skills and misconceptions in a later window', async () => {
    const simulation = simulateDiagnosis({ topLevels: [1, 1, 1], items: 12, examinees: 300, qRows: 'single-choice' });
    const records = toRecords(simulation.responses);
    const { api, original, addWindow } = await openReleasedScenario(getService(), simulation.definition, records);
    const later = await addWindow(records.slice(0, 30));
    const { runId } = await later.release();
    const results = Object.values(await later.readResults());
    const getSkills = ({ attributes, misconceptions }) => ({ attributes, misconceptions });
    expect(results.map(getSkills)).toEqual(results.map(({ id }) => getSkills(original[id])));
    expect(results.flatMap(({ misconceptions }) => misconceptions)).not.toHaveLength(0);
    expect((await api.runs.diagnosis.query({ runId })).model.link.items).toHaveLength(12);
  });
}
