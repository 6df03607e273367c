import { describeService } from './suites/service';

describeService('embedded');
