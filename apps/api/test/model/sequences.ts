// Generates random sequences of operations, and runs them with the invariants checked after each.
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { checkInvariants, type ProgrammeSystem } from './invariants';
import { addWindow, followStatus, OPERATIONS, type Step } from './operations';
import { INITIAL_SETTINGS, ITEMS, OPTIONS, ProgrammeModel, type WindowModel } from './programme-model';

class OperationCommand implements fc.AsyncCommand<ProgrammeModel, ProgrammeSystem> {
  constructor(
    private readonly operation: (step: Step) => Promise<unknown>,
    private readonly options: { windowIndex: number; choice: number; leavesRunsQueued: boolean },
  ) {}

  check = () => true;

  async run(model: ProgrammeModel, system: ProgrammeSystem) {
    const { windowIndex, choice, leavesRunsQueued } = this.options;
    const window = model.windows[windowIndex];
    await this.operation({ ...system, model, window, windowId: window.id, choice });
    if (!leavesRunsQueued) await system.finishRuns();
    await checkInvariants(system, model);
  }

  toString() {
    return `${this.operation.name}(${Object.values(this.options).join(', ')})`;
  }
}

export function createSequenceArbitrary(stepCount: number) {
  const options = fc.noBias(
    fc.record({
      windowIndex: fc.constantFrom(0, 0, 0, 1),
      choice: fc.nat(999),
      leavesRunsQueued: fc.constantFrom(false, false, false, true),
    }),
  );
  const commands = OPERATIONS.map(([operation, weight]) => ({
    weight,
    arbitrary: options.map((values) => new OperationCommand(operation, values)),
  }));
  return fc.array(fc.oneof(...commands), { minLength: stepCount, maxLength: stepCount });
}

/** 9: following the status leads to a release of the current inputs. */
async function followStatusToRelease(system: ProgrammeSystem, model: ProgrammeModel, window: WindowModel) {
  for (
    let stepCount = 0;
    await followStatus({ ...system, model, window, windowId: window.id, choice: 0 });
    stepCount++
  ) {
    assert.ok(stepCount < 8, 'Invariant 9: the status leads to no release');
    await system.finishRuns();
    await checkInvariants(system, model);
  }
}

/** Runs `commands` on a new assessment with two windows, and then releases both. */
export async function runSequence(system: ProgrammeSystem, commands: OperationCommand[], startsReleased: boolean) {
  const items = ITEMS.map((name) => ({ name, format: 'single' as const, options: OPTIONS, key: ['A'] }));
  const definition = {
    items,
    cuts: [{ level: 'Pass', score: INITIAL_SETTINGS.cut }],
    calibration: { standardErrors: false },
  };
  const { id: assessmentId } = await system.analyst.assessments.create.mutate({ name: 'Model', definition });
  try {
    const model = new ProgrammeModel(assessmentId);
    while (model.windows.length < 2) await addWindow(system, model);
    await checkInvariants(system, model);
    if (startsReleased) await followStatusToRelease(system, model, model.windows[0]);
    await fc.asyncModelRun(() => ({ model, real: system }), commands);
    for (const window of model.windows) await followStatusToRelease(system, model, window);
  } finally {
    await system.admin.assessments.delete.mutate({ assessmentId });
  }
}
