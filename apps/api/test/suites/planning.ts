import { generateOutputChunks } from '@itemwise/io';
import type { Service } from '@itemwise/service';
import { simulate, simulationOutputs } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import { createOrganisation, matchInputError } from '../harness';

export function definePlanningTests(getService: () => Service) {
  test('design finds the profiles that a test confuses', async () => {
    const { api } = await createOrganisation(getService());
    // No item needs B without A, so nothing shows whether someone who lacks A has B.
    const qMatrix = {
      attributes: ['A', 'B'],
      rows: [
        { item: 'q1', levels: [1, 0] },
        { item: 'q2', levels: [1, 1] },
      ],
    };
    expect(await api.planning.design.mutate({ definition: { qMatrix }, rule: 'conjunctive' })).toMatchObject({
      identifiable: false,
      profileCount: 4,
      forms: [
        {
          confused: [
            [
              [0, 0],
              [0, 1],
            ],
          ],
        },
      ],
    });
  });

  test("simulation gives the library's files, up to a size", async () => {
    const { api } = await createOrganisation(getService());
    const settings = { seed: 2, examinees: 30, items: 5 };
    expect(await api.planning.simulate.mutate(settings)).toEqual(
      Object.entries(simulationOutputs(simulate(settings))).map(([name, output]) => ({
        name,
        text: [...generateOutputChunks(output)].join(''),
      })),
    );
    const profiles = await api.planning.simulateProfiles.mutate({ examinees: 30 });
    expect(
      profiles
        .find(({ name }) => name === 'true-profiles.csv')
        ?.text.trimEnd()
        .split('\n'),
    ).toHaveLength(31);
    await expect(api.planning.simulate.mutate({ examinees: 1_000_000 })).rejects.toMatchObject(
      matchInputError('too-many-api-cells', { rowCount: 1_000_000 }),
    );
  });
}
