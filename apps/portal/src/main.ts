import { config } from 'zod';

// Zod would try `eval` as its first schema is made, and the content security policy would report that.
config({ jitless: true });
const { startPortal } = await import('./app');
startPortal();
