import { workerData } from 'node:worker_threads';
import { createItemModel } from '@itemwise/model';
import { serveEStepPartition } from './driver';
import { EStep } from './e-step';
import type { EStepThreadData } from './parallel-e-step';

const { chunks, models } = workerData as EStepThreadData;
const eStep = new EStep(
  chunks,
  models.map(({ item, settings }) => createItemModel(item, settings)),
);

serveEStepPartition(eStep);
