import { serveTasks } from '@itemwise/parallel';
import { runSurveyReplication } from './survey-replication';

serveTasks(runSurveyReplication);
