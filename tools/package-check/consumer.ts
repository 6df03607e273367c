// A user's program. It is compiled and run against the installed package, in the directory where `itemwise run` wrote `results`.
import assert from 'node:assert/strict';
import { createTRPCClient, httpLink } from '@trpc/client';
import { calibrate, diagnose, readCalibration, readDefinition, readResponses, score, type Scores } from 'itemwise';
import type { AppRouter } from 'itemwise/router';

const definition = await readDefinition({ items: 'examples/items.csv', qMatrix: 'examples/q-matrix.csv' });
const responses = await readResponses('examples/responses.csv', definition);
const { calibration } = await calibrate(responses);
assert.equal(calibration.logLikelihood, (await readCalibration('results/calibration.json')).logLikelihood);

const scores: Scores = await score(responses, calibration, { estimator: 'wle' });
const { profiles } = await diagnose(responses, definition, { calibration });
assert.deepEqual(profiles.ids, scores.ids);

// @ts-expect-error The types know the estimators.
await assert.rejects(score(responses, calibration, { estimator: 'guess' }), { name: 'InputError' });

export const client = createTRPCClient<AppRouter>({ links: [httpLink({ url: 'http://127.0.0.1/trpc' })] });
export type Assessments = Awaited<ReturnType<typeof client.assessments.list.query>>;
export const getFirstName = (assessments: Assessments): string => assessments[0].name;
// @ts-expect-error The types know the procedures, and what they return.
export const getFirstNameAsNumber = (assessments: Assessments): number => assessments[0].name;
