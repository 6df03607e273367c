export * from './credentials';
export * from './http-server';
export * from './lifecycle';
export type { ProviderSettings } from './provider-settings';
export * from './runtime';
export * from './settings';
export * from './status';
