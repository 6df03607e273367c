export * from './assessment-plans';
export * from './fit-models';
export * from './report-data';
export * from './run-flags';
export * from './scaled-results';
export * from './score-batch';
export * from './score-problems';
export * from './summarize-results';
export { suppressResults } from './suppression';
