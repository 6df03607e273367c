import { workerData } from 'node:worker_threads';
import { serveEStepPartition } from '@itemwise/estimation';
import { createLatentPartition, type LatentWorkload } from './latent-e-step';

serveEStepPartition(createLatentPartition(workerData as LatentWorkload));
