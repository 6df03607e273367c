import { auditRouter, systemRouter, tokensRouter } from './access';
import { assessmentsRouter } from './assessments';
import { banksRouter } from './banks';
import { createRouter } from './base';
import { analysesRouter, batchesRouter } from './batches';
import { planningRouter } from './planning';
import { examineesRouter, resultsRouter } from './results';
import { runsRouter } from './runs';
import { sessionRouter } from './session';
import { usersRouter } from './users';
import { adjudicationsRouter, releasesRouter, windowsRouter } from './windows';

export const appRouter = createRouter({
  session: sessionRouter,
  assessments: assessmentsRouter,
  banks: banksRouter,
  windows: windowsRouter,
  batches: batchesRouter,
  runs: runsRouter,
  adjudications: adjudicationsRouter,
  releases: releasesRouter,
  results: resultsRouter,
  examinees: examineesRouter,
  analyses: analysesRouter,
  planning: planningRouter,
  users: usersRouter,
  tokens: tokensRouter,
  audit: auditRouter,
  system: systemRouter,
});
