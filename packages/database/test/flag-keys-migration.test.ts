import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { resolvePackagePath } from '@itemwise/package-paths';
import { createFlagKey, type MessageCode } from '@itemwise/schemas';
import { createTemporaryDirectory } from '@itemwise/testing';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { readTemplateArchive } from '../src/embedded/embedded-database';
import { createStreamFactory } from '../src/embedded/pglite-bridge';
import { migrateDatabase, readMigrations } from '../src/migrate';

const FORMAT_1_MIGRATION = '20270102000000_programme';

/** The text of 4d2a9c1's warnings that list items, with `*` for the list. */
const ITEM_WARNINGS: [MessageCode, string][] = [
  ['uncalibrated-no-answers', 'Not calibrated, because nobody answered them: *.'],
  ['uncalibrated-few-answers', 'Not calibrated, because fewer than 10 answered them: *.'],
  ['uncalibrated-constant-answers', 'Not calibrated, because everyone gave the same answer: *.'],
  ['anchors-unanswered', 'Anchors that link nothing, because nobody answered them: *.'],
  ['anchors-changed', 'Not used as anchors, because their key, options or scores have changed: *.'],
  ['anchors-released', 'Anchors that had drifted, and were estimated anew: *.'],
  ['few-answers-per-parameter', 'Too few answers for dependable estimates (under 10 to each parameter): *.'],
  [
    'empty-category-without-priors',
    'Nobody chose some category, so without priors its parameters have no finite estimate: *.',
  ],
  [
    'calibration-invalid-marks',
    '1,204 responses had marks that the format does not permit, and count as omitted, on: *.',
  ],
  [
    'unbounded-slopes',
    'The data do not identify the model: slopes grow without end on *. Use --priors weak, or more examinees.',
  ],
  ['single-score-items-excluded', 'Items with one score only were left out: *.'],
  ['items-without-q-row-excluded', 'Items without a row in the Q-matrix were left out: *.'],
  ['uncalibrated-items-in-distance', 'Items without parameters add nothing to a distance that needs a calibration: *.'],
];

/** The text of 4d2a9c1's warnings about the whole test. */
const TEST_WARNINGS: [MessageCode, string][] = [
  [
    'anchors-majority-drifted',
    'More than half of the anchors have drifted, so the link to the earlier scale is in doubt.',
  ],
  ['calibration-not-converged', 'The fit did not converge in 500 iterations. Do not rely on its numbers.'],
  [
    'information-not-positive-definite',
    'The data do not identify the model: the likelihood has no peak where the fit ended. Use a simpler model, or more examinees.',
  ],
  ['chains-constant', 'The chains never moved. Do not rely on the numbers.'],
  [
    'chains-not-mixed',
    'The chains have not mixed on a[q1]. Some have hardly moved. Do not rely on the numbers: raise --draws, or use a simpler model.',
  ],
  [
    'chains-low-ess',
    'The chains are short for precise intervals on a[q1]. R-hat is up to 1.010, and the effective sample size down to 310. More --draws would sharpen them.',
  ],
  [
    'chains-many-divergences',
    '90 of 4,000 transitions diverged. The chains cannot reach all of the posterior, so do not rely on the numbers. Use a simpler model, or more examinees.',
  ],
  ['chains-few-divergences', '1 of 4,000 transitions diverged. So few matter only to the far tails of the posterior.'],
  [
    'diagnosis-comparison-skipped',
    'GDD-P was not run for comparison, because the items cannot be calibrated. First cause.\nSecond cause.',
  ],
  [
    'profiles-not-identifiable',
    'The test cannot tell all profiles apart: its 8 profiles have only 6 different ideal responses. The design command names them, and items that would part them.',
  ],
  ['diagnosis-not-converged', 'The fit did not converge, so the profiles may be wrong.'],
  [
    'comparison-calibration-not-converged',
    'The calibration did not converge, so do not rely on the comparison with GDD-P.',
  ],
  [
    'latent-classes-underidentified',
    'With only 30 examinees, the data cannot identify a latent class model of 8 profiles and 20 items. Its probabilities and the estimated accuracy are rough guides, not estimates.',
  ],
];

const ITEM_LISTS = [
  ['q2', 'q1'],
  ['a, b.', 'say "\\1" & go', 'Zoë\0\ud800', '{"key":"warning: x","message":"y"}'],
  Array.from({ length: 30 }, (_, index) => `q${index}`),
  Array.from({ length: 8 }, (_, index) => String(index).repeat(90)),
];

/** A flag as 4d2a9c1 stored it, and the key that the same finding gets now. */
function createCase(code: MessageCode, text: string, parameters: Record<string, string[]> = {}) {
  const [names = []] = Object.values(parameters);
  const list = names.slice(0, 8).join(', ') + (names.length > 8 ? ` and ${names.length - 8} more` : '');
  const message = text.replace('*', () => list);
  const key = JSON.stringify(`warning: ${message}`).slice(1, -1).slice(0, 500);
  return { flag: { key, message }, expectedKey: createFlagKey({ code, parameters }) };
}

async function openFormat1Database() {
  const database = await PGlite.create({ loadDataDir: readTemplateArchive() });
  const pool = new pg.Pool({ stream: createStreamFactory(database), user: 'postgres' });
  onTestFinished(() => pool.end().then(() => database.close()));
  const directory = createTemporaryDirectory();
  const source = resolvePackagePath(`prisma/migrations/${FORMAT_1_MIGRATION}`);
  cpSync(source, join(directory, FORMAT_1_MIGRATION), { recursive: true });
  await migrateDatabase(pool, 'public', readMigrations(directory));
  return pool;
}

/** Inserts an assessment with one run. All their rows share the returned id. */
async function insertAssessment(pool: pg.Pool, flags: object[], acknowledgedKeys: string[]) {
  const id = randomUUID();
  await pool.query(`
    INSERT INTO "Organisation" (id, name) VALUES ('${id}', '${id}');
    INSERT INTO "Assessment" (id, "organisationId", name) VALUES ('${id}', '${id}', '');
    INSERT INTO "Version" (id, "assessmentId", definition, reason, "createdBy") VALUES ('${id}', '${id}', '{}', '', '');
    INSERT INTO "Window" (id, "assessmentId", "versionId", name, "timeZone") VALUES ('${id}', '${id}', '${id}', '', 'UTC')`);
  await pool.query(
    `INSERT INTO "Run" (id, "windowId", "versionId", "calibrationRunId", "scaleRunId", trigger, batches,
       "onTimeBatches", "rowCount", "shardRows", seed, software, "createdBy", flags)
     VALUES ($1, $1, $1, $1, $1, 'close', 0, 0, 0, 256, 1, '0.1.0', '', $2)`,
    [id, JSON.stringify(flags)],
  );
  await pool.query('INSERT INTO "Acknowledgement" SELECT $1::uuid, unnest($2::text[])', [id, acknowledgedKeys]);
  return id;
}

test("each format-1 warning gets the key that a new run gives it, in runs' flags and in acknowledgements", async () => {
  const itemFlag = { key: 'misfit: q1', message: 'It fits poorly.', item: 'q1' };
  const unknownFlag = { key: 'warning: Unknown text.', message: 'Unknown text.' };
  const cases = [
    ...TEST_WARNINGS.map(([code, text]) => createCase(code, text)),
    createCase('profiles-not-identifiable-on-forms', 'Some forms cannot tell all profiles apart: *.', {
      forms: ['B', 'A'],
    }),
    ...ITEM_WARNINGS.flatMap(([code, text]) => ITEM_LISTS.map((items) => createCase(code, text, { items }))),
    ...[itemFlag, unknownFlag].map((flag) => ({ flag, expectedKey: flag.key })),
  ];
  const flags = cases.map(({ flag }) => flag);
  const pool = await openFormat1Database();
  const acknowledgedId = await insertAssessment(
    pool,
    flags,
    flags.map(({ key }) => key),
  );
  const unacknowledgedId = await insertAssessment(pool, flags, []);
  // Two texts with one code, whose runs have been deleted.
  const orphanedId = await insertAssessment(
    pool,
    [],
    [5, 9].map((count) => `warning: The fit did not converge in ${count} iterations. Do not rely on its numbers.`),
  );

  await migrateDatabase(pool);

  async function readAssessment(id: string) {
    const runs = await pool.query('SELECT flags FROM "Run" WHERE id = $1', [id]);
    const acknowledgements = await pool.query('SELECT flag FROM "Acknowledgement" WHERE "assessmentId" = $1', [id]);
    return { flags: runs.rows[0].flags, keys: acknowledgements.rows.map(({ flag }) => flag).sort() };
  }
  const expectedFlags = cases.map(({ flag, expectedKey }) => ({ ...flag, key: expectedKey }));
  const expectedKeys = expectedFlags.map(({ key }) => key).sort();
  expect(await readAssessment(acknowledgedId)).toEqual({ flags: expectedFlags, keys: expectedKeys });
  expect(await readAssessment(unacknowledgedId)).toEqual({ flags: expectedFlags, keys: [] });
  expect(await readAssessment(orphanedId)).toEqual({ flags: [], keys: ['calibration-not-converged'] });
});
