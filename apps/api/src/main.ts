import { readSettings, runService } from '@itemwise/service';
import { startApi } from './http/server';

await runService(readSettings(), { startApi });
