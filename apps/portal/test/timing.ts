import type { AppRouter } from '@itemwise/api';
import { createTRPCClient, httpLink } from '@trpc/client';
import { openBrowser, listPages, signIn, type PageSubjects, waitUntilLoaded } from './browser';

export interface ReleasedWindow {
  /** Of a running service, built with its portal. */
  url: string;
  /** An admin's. */
  token: string;
  windowId: string;
  /** The id to search for. The default is the last row, which is the worst case. */
  examineeId?: string;
}

export interface PageTiming {
  page: string;
  seconds: number;
}

const ROUNDS = 3;

async function fetchPageSubjects({ url, token, windowId, examineeId }: ReleasedWindow): Promise<PageSubjects> {
  const api = createTRPCClient<AppRouter>({
    links: [httpLink({ url: `${url}/trpc`, headers: { authorization: `Bearer ${token}` } })],
  });
  const { assessmentId } = await api.windows.get.query({ windowId });
  const { runId, examinees } = await api.results.summary.query({ windowId });
  const review = await api.runs.review.query({ runId });
  const last = await api.results.page.query({ windowId, cursor: examinees - 1, limit: 1 });
  return {
    assessmentId,
    windowId,
    runId,
    item: review?.items[0].item ?? '',
    examineeId: examineeId ?? last.entries[0].id,
  };
}

/** For each page, the median time from a full navigation until it has rendered. */
export async function timePages(window: ReleasedWindow): Promise<PageTiming[]> {
  const addresses = listPages(await fetchPageSubjects(window));
  const browser = await openBrowser();
  try {
    const tab = await browser.newPage();
    await signIn(tab, window.url, window.token);
    const timings: PageTiming[] = [];
    for (const [page, buildHref] of Object.entries(addresses)) {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        const start = performance.now();
        await tab.goto(window.url + buildHref, { waitUntil: 'commit' });
        await waitUntilLoaded(tab);
        await tab.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
        times.push((performance.now() - start) / 1000);
        const [failure] = await tab.getByRole('alert').allInnerTexts();
        if (failure) throw new Error(`The page "${page}" failed: ${failure}`);
      }
      timings.push({ page, seconds: times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] });
    }
    return timings;
  } finally {
    await browser.close();
  }
}
