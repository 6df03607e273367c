export * from './analyse-items';
export * from './fit/compare-models';
export * from './fit/person-fit';
export * from './item-differences';
export * from './outputs';
export * from './review-test';
export * from './summaries';
