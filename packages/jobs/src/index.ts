export * from './dispatch';
export * from './leases';
export * from './process-worker';
export * from './queues';
export * from './recovery';
export * from './run-events';
export * from './timers';
