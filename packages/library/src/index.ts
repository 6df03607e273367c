export * from './calibration';
export * from './diagnosis';
export * from './review';
export * from './report';
export * from './input';
export * from './simulation';
export * from './survey';
