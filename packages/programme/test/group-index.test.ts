import { MIN_GROUP_SIZE } from '@itemwise/schemas';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { GroupIndexBuilder } from '../src/compute/group-index';

type Pupil = Record<'school' | 'class' | 'gender', string>;

function indexGroups(pupils: Pupil[]) {
  const columns = ['school', 'class', 'gender'] as const;
  const builder = new GroupIndexBuilder(columns, ['school', 'class']);
  const carried = new Map(columns.map((column) => [column, pupils.map((pupil) => pupil[column])]));
  builder.add({ scores: { carried }, scaleScore: new Float64Array(pupils.length) } as never, 0);
  const members = columns.map((column) => [
    ...Map.groupBy(pupils, (pupil) => (column === 'class' ? `${pupil.school}/${pupil.class}` : pupil[column])).values(),
  ]);
  const groupings = columns.map((column, c) => ({
    column,
    groups: members[c].map(([first, ...others]) => ({
      value: first[column],
      parents: column === 'class' ? [first.school] : [],
      examinees: others.length + 1,
      scored: others.length + 1,
      figures: null,
    })),
  }));
  return builder.listGroups(groupings).map((group, index) => ({ ...group, members: members.flat()[index] }));
}

/** By Gaussian elimination. */
function computeRank(vectors: number[][]) {
  const basis: number[][] = [];
  for (let vector of vectors) {
    for (const row of basis) {
      const pivot = row.findIndex((value) => Math.abs(value) > 1e-9);
      const factor = vector[pivot] / row[pivot];
      vector = vector.map((value, k) => value - factor * row[k]);
    }
    if (vector.some((value) => Math.abs(value) > 1e-9)) basis.push(vector);
  }
  return basis.length;
}

test("no linear combination of the figures that a summary viewer gets is a small group's", () => {
  const classSizes = fc.record({ F: fc.constantFrom(0, 0, 1, 4, 12), M: fc.constantFrom(0, 0, 2, 7, 15) });
  const schools = fc.array(fc.array(classSizes, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(schools, (sizes) => {
    const pupils = sizes.flatMap((classes, s) =>
      classes.flatMap((counts, c) =>
        Object.entries(counts).flatMap(([gender, length]) =>
          Array.from({ length }, () => ({ school: `S${s}`, class: `C${c}`, gender })),
        ),
      ),
    );
    fc.pre(pupils.length >= MIN_GROUP_SIZE);
    const groups = indexGroups(pupils);
    const toVector = (members: Pupil[]) => pupils.map((pupil) => Number(members.includes(pupil)));
    const known = [pupils, ...groups.filter(({ disclosive }) => !disclosive).map(({ members }) => members)].map(
      toVector,
    );
    for (const { members, disclosive } of groups.filter(({ members }) => members.length < MIN_GROUP_SIZE)) {
      expect(disclosive).toBe(true);
      expect(computeRank([...known, toVector(members)])).toBe(computeRank(known) + 1);
    }
  });
  fc.assert(property, { seed: 14, numRuns: 1_000 });
});
