import { describeService } from './suites/service';

describeService('redis');
