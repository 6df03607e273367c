export * from './counter';
export * from './fair-semaphore';
export * from './map-in-parallel';
export * from './ordered-reduction';
export * from './serve-tasks';
export * from './threads';
export * from './worker-pool';
