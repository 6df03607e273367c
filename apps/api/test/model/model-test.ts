import * as fc from 'fast-check';
import { type Backend, createApiClient, createOrganisation } from '../harness';
import { startSteppedService } from '../stepped-service';
import { createSequenceArbitrary, runSequence } from './sequences';

const STEP_COUNT = 30;

/** Runs `ITEMWISE_MODEL_SEQUENCES` random sequences, or else `defaultCount`, on one service. Throws on the first failure, which its seed and `ITEMWISE_MODEL_PATH` replay. */
export async function runModelTest(backend: Backend, defaultCount: number, onSequence = () => {}) {
  const { ITEMWISE_MODEL_SEQUENCES: count = defaultCount, ITEMWISE_MODEL_SEED: seed = 1 } = process.env;
  const { service, finishRuns, close } = await startSteppedService(backend);
  try {
    const { api: admin, createToken } = await createOrganisation(service);
    const analyst = createApiClient(service.url, await createToken('analyst'));
    const viewer = createApiClient(service.url, await createToken('viewer'));
    const property = fc.asyncProperty(
      createSequenceArbitrary(STEP_COUNT),
      fc.constantFrom(true, true, false),
      async (commands, startsReleased) => {
        await runSequence({ admin, analyst, viewer, finishRuns }, commands, startsReleased);
        onSequence();
      },
    );
    await fc.assert(property, {
      numRuns: Number(count),
      seed: Number(seed),
      path: process.env.ITEMWISE_MODEL_PATH,
      endOnFailure: true,
      includeErrorInReport: true,
    });
  } finally {
    await close();
  }
}
