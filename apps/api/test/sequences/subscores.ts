import { mean, sum } from '@itemwise/numerics';
import { DOMAIN_NAMES, simulateDomainRecords } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { openReleasedScenario } from './scenario';

const { items, records } = simulateDomainRecords({ seed: 1, examinees: 320, correlation: 0.4, schoolGap: 1 });
const DEFINITION = { items, groups: ['school'], calibration: { model: '2pl' } };
const RECORDS = records.slice(0, 300);

const listSubscores = (results, d) => Object.values(results).map(({ subscores }) => subscores[d].scaleScore);

export function defineSubscoreSequences(getService) {
  test('adding domains to a released window moves no overall score', async () => {
    const plainItems = items.map(({ domain, ...item }) => item);
    const scenario = await openReleasedScenario(getService(), { ...DEFINITION, items: plainItems }, RECORDS);
    const { api, windowId, original, release, readResults, readDefinition, downloadFile } = scenario;
    await api.windows.revise.mutate({ windowId, definition: { ...(await readDefinition()), items } });
    const { runId } = await release();
    const results = Object.values(await readResults());
    expect(results.map(({ scaleScore }) => scaleScore)).toEqual(
      Object.values(original).map(({ scaleScore }) => scaleScore),
    );
    expect(results[0].subscores.map(({ domain }) => domain)).toEqual(DOMAIN_NAMES);
    expect(await downloadFile(runId, 'subscores.csv')).toMatch(
      /^\ufeff?id,Algebra_raw,Algebra_theta,Algebra_se,Algebra_scale_score,/,
    );
    expect(await downloadFile(runId, 'domains.csv')).toMatch(
      /^\ufeff?domain,reliability,adds_value,Algebra,Geometry,Data/,
    );
    expect(await downloadFile(runId, 'results.csv')).toContain('Geometry_scale_score');
  });

  test('subscores follow late responses, credit, a dropped item, a hold and later windows', async () => {
    const scenario = await openReleasedScenario(getService(), DEFINITION, RECORDS);
    const { viewer, windowId, original, submit, adjudicate, release, readResults, addWindow } = scenario;
    const { entries: schools } = await viewer.results.groups.query({ windowId, column: 'school' });
    const gaps = DOMAIN_NAMES.map(
      (_, d) => schools[0].figures.domains[d].meanScaleScore - schools[1].figures.domains[d].meanScaleScore,
    );
    expect(gaps[0] - Math.max(gaps[1], gaps[2])).toBeGreaterThan(60);

    await submit([{ ...RECORDS[0], id: 'late' }]);
    await release();
    const { late, ...onTime } = await readResults();
    expect([late.subscores, onTime]).toEqual([original[RECORDS[0].id].subscores, original]);

    await adjudicate({ action: 'credit-everyone', item: 'q1' });
    await adjudicate({ action: 'drop-item', item: 'q2' });
    await adjudicate({ action: 'withhold', examinee: 'late' });
    await release();
    const { late: withheld, ...adjudicated } = await readResults();
    expect(withheld.subscores[0]).toEqual({
      domain: 'Algebra',
      rawScore: null,
      scaleScore: null,
      scaleSe: null,
      contrast: null,
    });
    for (const record of RECORDS) {
      const { rawScore, subscores } = adjudicated[record.id];
      const [algebra, geometry] = original[record.id].subscores;
      expect(subscores[0].rawScore).toBe(algebra.rawScore + Number(record.q1 !== 'A'));
      expect(subscores[1].rawScore).toBe(geometry.rawScore - Number(record.q2 === 'A'));
      expect(sum(subscores.map((subscore) => subscore.rawScore))).toBe(rawScore);
    }

    // The abler half in the first domain keeps its advantage in a window of its own, and so does a make-up sitting.
    const north = RECORDS.filter(({ school }) => school === 'North');
    for (const batch of [north, north.slice(0, 8)]) {
      const window = await addWindow(batch);
      await window.release();
      const earlier = batch.map(({ id }) => original[id]);
      const later = await window.readResults();
      for (const d of [0, 2])
        expect(Math.abs(mean(listSubscores(later, d)) - mean(listSubscores(earlier, d)))).toBeLessThan(20);
    }
  });

  test('a late response with unreached items joins results that have none', async () => {
    const { original, submit, release, readResults } = await openReleasedScenario(getService(), DEFINITION, RECORDS);
    const blanks = Object.fromEntries(items.slice(20).map(({ name }) => [name, '']));
    await submit([{ ...RECORDS[0], ...blanks, id: 'late' }]);
    await release();
    const { late, ...onTime } = await readResults();
    expect(onTime).toEqual(original);
    expect(late.scaleUpper - late.scaleScore).toBeGreaterThan(late.scaleScore - late.scaleLower + 30);
  });

  test('items that are worth 0 or 9 are scored', async () => {
    const weighted = RECORDS.map((record) => ({
      id: record.id,
      ...Object.fromEntries(items.slice(0, 9).map(({ name }) => [name, record[name] === 'A' ? 9 : 0])),
    }));
    const { original } = await openReleasedScenario(getService(), {}, weighted);
    const { id, ...scores } = weighted[0];
    expect(original[id].rawScore).toBe(sum(Object.values(scores)));
  });
}
