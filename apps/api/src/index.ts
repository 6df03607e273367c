export * from './http/server';
export * from './router-type';
export * from './router/app-router';
