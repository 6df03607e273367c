export * from './assign-models';
export * from './curves';
export * from './item-model';
export * from './models/keyed';
export * from './models/log-linear';
export { EXACT_MATCH_SLOPE } from './models/option';
export * from './registry';
export * from './scoring-rules';
