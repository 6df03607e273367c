import { readSettings, runService } from '@itemwise/service';
import { startProbes } from './probes';
import { startWorker } from './worker';

await runService(readSettings(), { startWorker, startProbes: process.env.ITEMWISE_PORT ? startProbes : undefined });
