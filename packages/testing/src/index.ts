export * from './command';
export * from './domain-records';
export * from './random-tests';
export * from './reference-data';
export * from './require-defined';
export * from './responses';
