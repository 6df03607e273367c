import { workerData } from 'node:worker_threads';
import { serveTasks } from '@itemwise/parallel';
import { classifyReplication, validateReplication } from './replication';
import { compareOptionsReplication, compareRulesReplication } from './rule-replication';

const handlers = { classifyReplication, validateReplication, compareRulesReplication, compareOptionsReplication };

serveTasks<never, unknown>(handlers[workerData as keyof typeof handlers]);
