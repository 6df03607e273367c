import { designSettingsSchema, testDefinitionSchema, testDesignSchema } from '@itemwise/schemas';
import { diagnosisSimulationSchema, simulationSettingsSchema } from '@itemwise/simulation';
import * as z from 'zod';
import { createRoleProcedure, createRouter } from './base';

const filesSchema = z.array(z.object({ name: z.string(), text: z.string() }));

/** These store nothing. They are mutations so that their input travels in the body. */
export const planningRouter = createRouter({
  design: createRoleProcedure('analyst', 'Profiles and ideal responses, and whether the test tells the profiles apart')
    .input(designSettingsSchema.extend({ definition: testDefinitionSchema }).strict())
    .output(testDesignSchema)
    .mutation(({ ctx, input }) => ctx.serviceContext.threads.run('design', input)),
  simulate: createRoleProcedure('analyst', 'Files of responses with known abilities and parameters')
    .input(simulationSettingsSchema)
    .output(filesSchema)
    .mutation(({ ctx, input }) => ctx.serviceContext.threads.run('simulateAbilities', input)),
  simulateProfiles: createRoleProcedure('analyst', 'Files of responses with known profiles')
    .input(diagnosisSimulationSchema.strict())
    .output(filesSchema)
    .mutation(({ ctx, input }) => ctx.serviceContext.threads.run('simulateProfiles', input)),
});
