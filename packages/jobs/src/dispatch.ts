// Selects the tasks to enqueue, and assigns their job ids and priorities.
import type { QueueName } from '@itemwise/schemas';
import type { DatabaseClient, Task, TaskKind } from '@itemwise/database';
import { ACTIVE_RUN_STATES } from './run-events';

export const QUEUE_BY_TASK_KIND: Record<TaskKind, QueueName> = {
  plan: 'calibration',
  chain: 'calibration',
  calibrate: 'calibration',
  score: 'scoring',
  finish: 'scoring',
};

/** The fan-in task kind of each fan-out task kind. */
const PARENT_BY_TASK_KIND: Partial<Record<TaskKind, TaskKind>> = { chain: 'calibrate', score: 'finish' };

export interface Job {
  id: string;
  taskId: string;
  kind: TaskKind;
  /** 1 is the highest priority. */
  priority: number;
  delayMs: number;
}

/** Jobs of ready tasks, and the parent job that depends on all of them. */
export interface Dispatch {
  jobs: Job[];
  parent?: Job;
}

export function getQueueTaskKinds(queue: QueueName): TaskKind[] {
  return (Object.keys(QUEUE_BY_TASK_KIND) as TaskKind[]).filter((kind) => QUEUE_BY_TASK_KIND[kind] === queue);
}

/** Returns the waiting tasks of an active run whose dependencies are complete. */
export async function findReadyTasks(db: DatabaseClient, runId: string): Promise<Task[]> {
  const where = { runId, run: { state: ACTIVE_RUN_STATES }, state: { not: 'done' as const } };
  const firstUnfinished = await db.task.findFirst({ where, orderBy: { kind: 'asc' } });
  return firstUnfinished
    ? db.task.findMany({ where: { runId, kind: firstUnfinished.kind, state: 'waiting' }, orderBy: { index: 'asc' } })
    : [];
}

/** Assigns new job ids by compare-and-swap, skipping tasks whose job id another process has changed. */
async function assignJobs(db: DatabaseClient, tasks: Task[], priorityOffset: number): Promise<Job[]> {
  const assigned = await db.$queryRaw<{ id: string; jobId: string }[]>`
    UPDATE "Task" t SET "jobId" = gen_random_uuid()
    FROM unnest(${tasks.map(({ id }) => id)}::uuid[], ${tasks.map(({ jobId }) => jobId ?? '')}::text[]) AS seen (id, job)
    WHERE t.id = seen.id AND coalesce(t."jobId", '') = seen.job AND t.state = 'waiting'
    RETURNING t.id, t."jobId"`;
  const jobIds = new Map(assigned.map(({ id, jobId }) => [id, jobId]));
  return tasks
    .filter(({ id }) => jobIds.has(id))
    .map(({ id, kind, delayMs }, index) => ({
      id: jobIds.get(id) ?? '',
      taskId: id,
      kind,
      priority: priorityOffset + index + 1,
      delayMs,
    }));
}

/**
 * Creates jobs for ready tasks of one run. A job's priority is its position among its organisation's waiting jobs,
 * which schedules organisations round-robin.
 */
export async function planDispatch(db: DatabaseClient, tasks: Task[]): Promise<Dispatch> {
  if (tasks.length === 0) return { jobs: [] };
  const [{ runId, kind }] = tasks;
  const organisation = { assessments: { some: { windows: { some: { runs: { some: { id: runId } } } } } } };
  const priorityOffset = await db.task.count({
    where: {
      kind: { in: getQueueTaskKinds(QUEUE_BY_TASK_KIND[kind]) },
      state: 'waiting',
      jobId: { not: null },
      run: { id: { not: runId }, state: ACTIVE_RUN_STATES, window: { assessment: { organisation } } },
    },
  });
  const jobs = await assignJobs(db, tasks, priorityOffset);
  const parentKind = jobs.length > 0 && PARENT_BY_TASK_KIND[kind];
  const parents = parentKind ? await db.task.findMany({ where: { runId, kind: parentKind } }) : [];
  return { jobs, parent: parents.length > 0 ? (await assignJobs(db, parents, 0)).at(0) : undefined };
}

/** Returns the active runs not checked for `intervalSeconds`, and marks them checked so that other workers skip them. */
export async function claimRunsToCheck(db: DatabaseClient, intervalSeconds: number): Promise<string[]> {
  const runs = await db.$queryRaw<{ id: string }[]>`
    UPDATE "Run" SET "checkedAt" = now() WHERE id IN (
      SELECT id FROM "Run" WHERE state IN ('queued', 'running') AND "checkedAt" < now() - make_interval(secs => ${intervalSeconds})
      FOR NO KEY UPDATE SKIP LOCKED
    ) RETURNING id`;
  return runs.map(({ id }) => id);
}

/**
 * Returns the oldest ready task in `queue` of an organisation that has no task running there. The task's job stays in
 * the queue, and its later delivery is a harmless duplicate.
 */
export async function findStarvedTaskId(db: DatabaseClient, queue: QueueName): Promise<string | undefined> {
  const tasks = await db.$queryRaw<{ id: string }[]>`
    WITH pending AS (
      SELECT t.*, r.serial, r."createdAt", a."organisationId"
      FROM "Run" r JOIN "Task" t ON t."runId" = r.id JOIN "Window" w ON w.id = r."windowId"
        JOIN "Assessment" a ON a.id = w."assessmentId"
      WHERE r.state IN ('queued', 'running') AND t.state <> 'done'
    ), queued AS (SELECT * FROM pending WHERE kind::text = ANY(${getQueueTaskKinds(queue)}::text[]))
    SELECT id FROM queued t
    WHERE state = 'waiting' AND "jobId" IS NOT NULL AND "createdAt" + "delayMs" * interval '1 millisecond' <= now()
      AND "organisationId" NOT IN (SELECT "organisationId" FROM queued WHERE state = 'running')
      AND NOT EXISTS (SELECT FROM pending e WHERE e."runId" = t."runId" AND e.kind < t.kind)
    ORDER BY serial, index LIMIT 1`;
  return tasks.at(0)?.id;
}
