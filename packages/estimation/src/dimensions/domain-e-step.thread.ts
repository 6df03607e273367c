import { workerData } from 'node:worker_threads';
import { createItemModel } from '@itemwise/model';
import { serveEStepPartition } from '../e-step/driver';
import { createDomainPartition, type DomainThreadData } from './domain-e-step';

const data = workerData as DomainThreadData;
const models = data.models.map(({ item, settings }) => createItemModel(item, settings));

serveEStepPartition(createDomainPartition(data, models));
