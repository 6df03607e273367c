import { test } from 'vitest';
import { runModelTest } from './model/model-test';

test('random sequences keep the invariants, on Postgres with Redis', { timeout: 0 }, () => runModelTest('redis', 2));
