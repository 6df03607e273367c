// A plain model of an assessment's windows: their inputs, their releases, and what viewers should see.
import { isDeepStrictEqual } from 'node:util';
import type { RunView } from '@itemwise/schemas';

export const ITEMS = ['q1', 'q2', 'q3', 'q4', 'q5', 'q6', 'q7', 'q8'];
export const OPTIONS = ['A', 'B', 'C'];

/** Each setting belongs to one item, so that settings are independent. Every other key is A. */
export interface Settings {
  /** The key of q1, which the first window carries forward. */
  carriedKey: string;
  /** The key of q2. */
  localKey: string;
  /** Whether q3 is dropped, everyone is credited on q4, and B is accepted on q5. */
  dropped: boolean;
  credited: boolean;
  accepted: boolean;
  cut: number;
}

export interface Rules {
  settings: Settings;
  /** The results that `holdHarmless` protects. */
  floors: { runId: string; settings: Settings }[];
}

export type Cells = Record<string, string>;

export interface ModelBatch {
  id: string;
  number: number;
  correction: boolean;
  late: boolean;
  withdrawn: boolean;
  /** By examinee id. A correction has only the cells that it changes. */
  records: Record<string, Cells>;
}

/** The inputs of a run. */
export interface Snapshot extends Rules {
  batches: ModelBatch[];
}

export interface ModelRelease extends Snapshot {
  id: string;
  run: RunView;
  /** The scale scores that viewers have seen under this release. */
  scaleScores: Map<string, number>;
}

export const INITIAL_SETTINGS: Settings = {
  carriedKey: 'A',
  localKey: 'A',
  dropped: false,
  credited: false,
  accepted: false,
  cut: 500,
};

function computeRawScore(cells: Cells, settings: Settings) {
  const keys = { q1: [settings.carriedKey], q2: [settings.localKey], q5: settings.accepted ? ['A', 'B'] : ['A'] };
  return ITEMS.filter((item) => {
    if (item === 'q3' && settings.dropped) return false;
    return (item === 'q4' && settings.credited) || (keys[item] ?? ['A']).includes(cells[item]);
  }).length;
}

export function haveSameRules(left: Rules, right: Rules) {
  return isDeepStrictEqual([left.settings, left.floors], [right.settings, right.floors]);
}

export class WindowModel {
  rules: Rules = { settings: INITIAL_SETTINGS, floors: [] };
  closed = false;
  readonly batches: ModelBatch[] = [];
  readonly holds = new Set<string>();
  /** The releases that have not been rolled back. The last is in force. */
  readonly releases: ModelRelease[] = [];
  releaseCount = 0;
  /** Whether the inputs hold something that was rolled back. */
  hasRolledBackInputs = false;
  readonly rulesByVersion = new Map<number, Rules>();

  constructor(
    readonly id: string,
    private readonly erasedIds: Set<string>,
  ) {}

  getInputs(): Snapshot {
    return { ...this.rules, batches: this.batches.filter(({ withdrawn }) => !withdrawn) };
  }

  getRunInputs({ version, batches, withdrawnBatches }: RunView): Snapshot {
    const rules = this.rulesByVersion.get(version);
    return {
      ...rules,
      batches: this.batches.filter(({ number }) => number <= batches && !withdrawnBatches.includes(number)),
    };
  }

  changeSettings(change: Partial<Settings>, floors = this.rules.floors) {
    this.rules = { settings: { ...this.rules.settings, ...change }, floors };
  }

  addFloor(run: RunView) {
    const floor = { runId: run.id, settings: this.getRunInputs(run).settings };
    if (!this.rules.floors.some(({ runId }) => runId === run.id))
      this.changeSettings({}, [...this.rules.floors, floor]);
  }

  /** Each examinee's cells after all corrections, by id. */
  listExaminees({ batches }: Pick<Snapshot, 'batches'> = this.getInputs()) {
    const examinees = new Map<string, Cells>();
    for (const [id, cells] of batches.flatMap(({ records }) => Object.entries(records))) {
      if (!this.erasedIds.has(id)) examinees.set(id, { ...examinees.get(id), ...cells });
    }
    return examinees;
  }

  /** What viewers should see, by examinee id. */
  getExpectedView() {
    const release = this.releases.at(-1);
    const entries = [...this.listExaminees(release ?? { batches: [] })].map(([id, cells]) => {
      const rawScore = Math.max(
        ...[release, ...release.floors].map(({ settings }) => computeRawScore(cells, settings)),
      );
      const isHeld = this.holds.has(id);
      return [id, { name: cells.name, status: isHeld ? 'withheld' : 'scored', rawScore: isHeld ? null : rawScore }];
    });
    return Object.fromEntries(entries);
  }

  /** The later active corrections of the examinees of `batches`, and of those corrections' examinees. */
  listDependents(batches: ModelBatch[]) {
    const sources = [...batches];
    for (const batch of this.getInputs().batches.filter((other) => other.correction && !batches.includes(other))) {
      const ids = Object.keys(batch.records);
      if (sources.some(({ number, records }) => number < batch.number && ids.some((id) => id in records)))
        sources.push(batch);
    }
    return sources.slice(batches.length);
  }

  /** Only late examinees may be missing from a release. A late run may extend the release while a change is pending. */
  isOutdated(run: RunView) {
    const snapshot = this.getRunInputs(run);
    const release = this.releases.at(-1);
    const extendsRelease = run.trigger === 'late' && release && haveSameRules(snapshot, release);
    const missing = this.getInputs().batches.filter((batch) => !snapshot.batches.includes(batch));
    return (
      !(haveSameRules(snapshot, this.rules) || extendsRelease) ||
      snapshot.batches.some(({ withdrawn }) => withdrawn) ||
      missing.some((batch) => batch.correction || !batch.late || release?.batches.includes(batch))
    );
  }

  addRelease(id: string, run: RunView) {
    this.releases.push({ ...this.getRunInputs(run), id, run, scaleScores: new Map() });
    this.releaseCount++;
  }

  /** Reverts what `withdrawn` brought, unless it has been changed again since. */
  revertInputs(withdrawn: ModelRelease, restored: ModelRelease) {
    const { settings, floors } = this.rules;
    const reverted = Object.entries(restored.settings).filter(([name]) => settings[name] === withdrawn.settings[name]);
    const hasLaterFloor = floors.some((floor) => !withdrawn.floors.some(({ runId }) => runId === floor.runId));
    this.changeSettings(Object.fromEntries(reverted), restored.floors);
    if (hasLaterFloor) this.addFloor(restored.run);
    const brought = withdrawn.batches.filter((batch) => !batch.withdrawn && !restored.batches.includes(batch));
    const corrections = brought.filter(({ correction }) => correction);
    for (const batch of [...corrections, ...this.listDependents(corrections)]) batch.withdrawn = true;
    this.hasRolledBackInputs ||=
      brought.length > corrections.length || restored.batches.some((batch) => !withdrawn.batches.includes(batch));
  }
}

export class ProgrammeModel {
  /** The settings of the assessment's current version. */
  settings = INITIAL_SETTINGS;
  autoRelease = false;
  windows: WindowModel[] = [];
  readonly erasedIds = new Set<string>();
  /** The keys that the first window's versions have carried forward. */
  carriedKeys: { version: number; from: string; to: string; closedWindows: WindowModel[] }[] = [];
  examineeCount = 0;

  constructor(readonly assessmentId: string) {}

  /** Changes a setting of the assessment, and of those `windows` that have the assessment's value. */
  changeSetting<Name extends keyof Settings>(name: Name, value: Settings[Name], windows: WindowModel[]) {
    for (const window of windows)
      if (window.rules.settings[name] === this.settings[name]) window.changeSettings({ [name]: value });
    this.settings = { ...this.settings, [name]: value };
  }
}
