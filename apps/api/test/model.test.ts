import { test } from 'vitest';
import { runModelTest } from './model/model-test';

test('random sequences keep the invariants, on the embedded database', { timeout: 0 }, () =>
  runModelTest('embedded', 2),
);
