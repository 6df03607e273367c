export * from './anchors';
export * from './bank-table';
export * from './item-bank';
export * from './linking-constants';
