import { workerData } from 'node:worker_threads';
import { serveTasks } from '@itemwise/parallel';
import { runChain } from './run-chain';
import type { ChainThreadData } from './sample-calibration';

const { responses, plan } = workerData as ChainThreadData;

serveTasks((chain: number, control) => runChain(responses, plan, chain, control));
