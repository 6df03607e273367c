// A released window, and the steps that programme staff take in it.
import type { Adjudication, AssessmentDefinitionInput, MarkedItem, ResponseRecord } from '@itemwise/schemas';
import { simulate } from '@itemwise/simulation';
import { createApiClient, createOrganisation, toRecords } from '../harness';
import type { SteppedService } from '../stepped-service';

const simulation = simulate({ seed: 8, examinees: 320, items: 8, model: 'single' });
const allRecords = toRecords(simulation.responses).map((record, i) => ({ ...record, name: `Pupil ${i}` }));

export const ITEMS = simulation.responses.items as MarkedItem[];
export const DEFINITION = { ...simulation.definition, cuts: [{ level: 'Pass', score: 500 }] };
export const RECORDS: ResponseRecord[] = allRecords.slice(0, 300);
export const LATE_RECORDS: ResponseRecord[] = allRecords.slice(300);
export const DISTRACTOR = ITEMS[0].options.find((option) => option !== ITEMS[0].key[0]);
export const DROP_ITEM: Adjudication = { action: 'drop-item', item: ITEMS[0].name };
export const CHANGE_KEY: Adjudication = { action: 'change-key', item: ITEMS[0].name, key: [DISTRACTOR] };
export const KEY_ANSWERS = Object.fromEntries(ITEMS.map(({ name, key }) => [name, key[0]]));

export type Scenario = Awaited<ReturnType<typeof openScenario>>;

/** Creates an organisation with one open window, which holds `records`. */
export async function openScenario(
  { service, finishRuns }: SteppedService,
  definition: AssessmentDefinitionInput = DEFINITION,
  records: ResponseRecord[] | null = RECORDS,
) {
  const organisation = await createOrganisation(service);
  const { api } = organisation;
  const viewer = createApiClient(service.url, await organisation.createToken('viewer'));
  const { assessmentId, windowId } = await organisation.openWindow(definition, records ?? undefined);

  const bindWindow = (id: string) => {
    const getStatus = async () => (await finishRuns(), api.windows.status.query({ windowId: id }));
    return {
      windowId: id,
      getStatus,
      close: () => api.windows.close.mutate({ windowId: id }),
      submit: (batch: ResponseRecord[], correction = false) =>
        api.batches.submit.mutate({ windowId: id, records: batch, correction }),
      adjudicate: (change: Adjudication, options = {}) =>
        api.adjudications.create.mutate({ windowId: id, changes: [change], reason: 'Review', ...options }),
      rollBack: async (options = {}) =>
        api.releases.rollBack.mutate({
          releaseId: (await api.windows.get.query({ windowId: id })).release.id,
          ...options,
        }),
      /** Closes the window if it is open, and releases the run that the Overview offers. */
      async release() {
        await api.windows.close.mutate({ windowId: id });
        const { nextAction, run } = await getStatus();
        if (nextAction !== 'release')
          throw new Error(`Expected the next action "release"; received "${nextAction}". ${run?.failure ?? ''}`);
        return api.releases.create.mutate({ runId: run.id });
      },
      /** What viewers see, by examinee id. */
      async readResults() {
        const { entries } = await viewer.results.page.query({ windowId: id, limit: 1_000 });
        return Object.fromEntries(entries.map((result) => [result.id, result]));
      },
      async readDefinition() {
        const { version: number } = await api.windows.get.query({ windowId: id });
        return (await api.assessments.version.query({ assessmentId, number })).definition;
      },
    };
  };

  async function addWindow(batch?: ResponseRecord[]) {
    const window = bindWindow((await api.windows.create.mutate({ assessmentId, name: 'Later' })).id);
    if (batch) await window.submit(batch);
    return window;
  }

  return { ...organisation, ...bindWindow(windowId), viewer, assessmentId, finishRuns, addWindow };
}

export async function openReleasedScenario(...args: Parameters<typeof openScenario>) {
  const scenario = await openScenario(...args);
  const { runId: firstRunId } = await scenario.release();
  return { ...scenario, firstRunId, original: await scenario.readResults() };
}
