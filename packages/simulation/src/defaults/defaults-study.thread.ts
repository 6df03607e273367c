import { serveTasks } from '@itemwise/parallel';
import { runProgrammeReplication } from './replication';

serveTasks(runProgrammeReplication);
