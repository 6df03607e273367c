import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { analyzeDesign } from '../src/design/design';
import type { QMatrix, Rule } from '@itemwise/schemas';

// Tables are those of Sun, Xin, Zhang and de la Torre (2013), a row per string and a digit per cell.
const parseDigits = (...rows: string[]) => rows.map((row) => [...row].map(Number));
const transpose = (rows: number[][]) => rows[0].map((_, c) => rows.map((row) => row[c]));
const createQMatrix = (rows: number[][]): QMatrix => ({
  attributes: rows[0].map((_, k) => `A${k + 1}`),
  rows: rows.map((levels, j) => ({ item: `i${j + 1}`, levels })),
});
const parsePaperQMatrix = (...rows: string[]) => createQMatrix(transpose(parseDigits(...rows)));
const parseHierarchy = (...pairs: string[]) =>
  pairs.map(([from, to]) => ({ prerequisite: `A${from}`, attribute: `A${to}` }));
const indexIdealsByProfile = (rows: { levels: number[]; scores: number[] }[] = []) =>
  new Map(rows.map(({ levels, scores }) => [levels.join(''), scores]));

const table1 = parsePaperQMatrix('1000001101', '0120000222', '0001232023');
const table10 = parsePaperQMatrix('1101000010330020002010', '0112210311001203230110', '1000221022021210102222');

describe("the paper's tables", () => {
  test('Tables 2 and 3, with the four misprints corrected', () => {
    const profiles = transpose(
      parseDigits('010000011111000000111111', '001200012000121212121212', '000012300123112233112233'),
    );
    const table3 = parseDigits(
      '010000011111000000111111',
      '001100011000111111111111',
      '000200002000020202020202',
      '000011100111111111111111',
      '000002200022002222002222',
      '000000300003000033000033',
      '010002211133002222113333',
      '010200013111020202131313',
      '000202202022022424022424',
      '010200313114020235131346',
    );
    const { idealResponses, identifiable, profileCount } = analyzeDesign({ qMatrix: table1 });
    const ideals = indexIdealsByProfile(idealResponses.rows);
    expect([profileCount, identifiable]).toEqual([24, true]);
    expect(profiles.map((profile) => ideals.get(profile.join('')))).toEqual(transpose(table3));
  });

  test('a linear hierarchy leaves 10 of those profiles', () => {
    const { rows } = analyzeDesign({ qMatrix: table1, hierarchy: parseHierarchy('12', '23') }).idealResponses;
    expect(rows).toHaveLength(10);
    expect([...new Set(rows.map(({ scores }) => scores[9]))].sort()).toEqual([0, 1, 3, 4, 6]);
  });

  test('Table 4', () => {
    const { matrixR, matricesGR } = analyzeDesign({ qMatrix: table1 });
    expect(transpose(matrixR)).toEqual(parseDigits('100000', '012000', '000123'));
    const matrices = matricesGR.map(({ replaces, levels }) => matrixR.with(replaces, levels));
    expect(matrices.map(transpose)).toContainEqual(parseDigits('101000', '012000', '000123'));
    expect(matrices.map(transpose)).toContainEqual(parseDigits('100000', '212000', '000123'));
    for (const rows of matrices) expect(analyzeDesign({ qMatrix: createQMatrix(rows) }).identifiable).toBe(true);
  });

  test.each([
    [
      parseHierarchy('12', '23', '34', '45', '56', '67'),
      ['1111111', '0111111', '0011111', '0001111', '0000111', '0000011', '0000001'],
    ],
    [parseHierarchy(), ['1000000', '0100000', '0010000', '0001000', '0000100', '0000010', '0000001']],
    [
      parseHierarchy('13', '23', '46', '56', '37', '67'),
      ['1010001', '0110001', '0010001', '0001011', '0000111', '0000011', '0000001'],
    ],
    [
      parseHierarchy('12', '13', '24', '25', '36', '37'),
      ['1111111', '0101100', '0010011', '0001000', '0000100', '0000010', '0000001'],
    ],
  ])('Table 5, structure %#', (hierarchy, rows) => {
    const design = analyzeDesign({ qMatrix: parsePaperQMatrix(...rows), hierarchy }, 'conjunctive');
    expect(design.reachability).toEqual(parseDigits(...rows));
    expect(design.identifiable).toBe(true);
  });

  test.each([
    [parseHierarchy('12', '23'), ['11111111111', '01211112222', '00012341234']],
    [parseHierarchy(), ['1000000', '0120000', '0001234']],
    [parseHierarchy('13', '23'), ['10011111111', '01211112222', '00012341234']],
    [parseHierarchy('12', '13'), ['1111111', '0120000', '0001234']],
  ])('Table 7, structure %#', (hierarchy, rows) => {
    const { matrixR } = analyzeDesign({ qMatrix: createQMatrix([[1, 2, 4]]), hierarchy });
    expect(transpose(matrixR)).toEqual(parseDigits(...rows));
  });

  test('Tables 10 and 11', () => {
    const { forms, dichotomous } = analyzeDesign({ qMatrix: table10 });
    expect(forms[0]).toMatchObject({ identifiable: true, distinctPatterns: 48 });
    expect(dichotomous?.qMatrix).toEqual(
      parsePaperQMatrix('1101000010110010001010', '0111110111001101110110', '1000111011011110101111'),
    );
    const table11 = parseDigits(
      ...'01011212 01102112 00101011 01203123 00222244 00121233 00010111 00303033 01122334 00121233 03003303'.split(
        ' ',
      ),
      ...'03023525 00111122 00222244 02012313 00303033 00212133 00303033 02022424 00121233 01122334 00020222'.split(
        ' ',
      ),
    );
    const ideals = indexIdealsByProfile(dichotomous?.idealResponses.rows);
    const columns = ['000', '100', '010', '001', '110', '101', '011', '111'].map((profile) => ideals.get(profile));
    expect(columns).toEqual(transpose(table11));
    const customDesign = analyzeDesign({ qMatrix: dichotomous?.qMatrix, idealResponses: dichotomous?.idealResponses });
    expect(customDesign.idealResponses).toEqual(dichotomous?.idealResponses);
    expect(customDesign.identifiable).toBe(true);
  });
});

describe('identifiability', () => {
  test("lists each form's equivalent profiles, and prefers an existing item as the remedy", () => {
    const forms = [
      { name: 'short', items: ['i1', 'i3'] },
      { name: 'full', items: ['i1', 'i2'] },
    ];
    const design = analyzeDesign({ qMatrix: createQMatrix(parseDigits('10', '01', '11')), forms }, 'conjunctive');
    expect(design.identifiable).toBe(false);
    expect(design.forms).toMatchObject([
      { form: 'short', confused: [parseDigits('00', '01')], remedies: [{ item: 'i2', levels: [0, 1] }] },
      { form: 'full', identifiable: true, confused: [] },
    ]);
  });

  test('matches the enumerated pattern count, and its remedies make the design identifiable', () => {
    const row = fc
      .array(fc.integer({ min: 0, max: 2 }), { minLength: 4, maxLength: 4 })
      .filter((levels) => levels.some(Boolean));
    const rules = fc.constantFrom<Rule>('additive', 'conjunctive', 'disjunctive', 'saturated');
    const property = fc.property(
      fc.array(row, { maxLength: 6 }),
      rules,
      fc.subarray(['12', '13', '43']),
      (rows, rule, pairs) => {
        const all = [...rows, [1, 1, 1, 1]];
        const hierarchy = parseHierarchy(...pairs);
        const { forms, idealResponses } = analyzeDesign({ qMatrix: createQMatrix(all), hierarchy }, rule);
        expect(forms[0].distinctPatterns).toBe(new Set(idealResponses.rows.map(({ scores }) => String(scores))).size);
        const extendedQMatrix = createQMatrix([...all, ...forms[0].remedies.map(({ levels }) => levels)]);
        expect(analyzeDesign({ qMatrix: extendedQMatrix, hierarchy }, rule).identifiable).toBe(true);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

test.each([
  [{ qMatrix: createQMatrix([Array(40).fill(1)]) }, { code: 'too-many-profiles', parameters: { limit: 65_536 } }],
  [
    {
      qMatrix: createQMatrix(parseDigits('11')),
      items: [{ name: 'i1', format: 'scored' as const, status: 'scored' as const, scores: [0, 1, 2, 3] }],
    },
    { code: 'q-row-sum-mismatch', parameters: { item: 'i1', rowSum: 2, topScore: 3 } },
  ],
  [
    {
      qMatrix: createQMatrix(parseDigits('1')),
      idealResponses: { attributes: ['A1'], items: [], rows: [{ levels: [0], scores: [] }] },
    },
    { code: 'ideal-responses-missing-item', parameters: { item: 'i1' } },
  ],
])('rejects an invalid design (%#)', (definition, fault) => {
  expect(() => analyzeDesign(definition)).toThrow(
    expect.objectContaining({ faults: expect.arrayContaining([expect.objectContaining(fault)]) }),
  );
});
