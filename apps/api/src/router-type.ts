// `itemwise/router`: what a tRPC client needs.
import type { inferRouterInputs, inferRouterOutputs } from '@trpc/server';
import type { appRouter } from './router/app-router';

export { fetchFromService } from '@itemwise/schemas';
export type AppRouter = typeof appRouter;
export type RouterInputs = inferRouterInputs<AppRouter>;
export type RouterOutputs = inferRouterOutputs<AppRouter>;
