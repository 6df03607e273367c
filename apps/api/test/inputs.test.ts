import { assessmentDefinitionSchema } from '@itemwise/schemas';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { appRouter } from '../src/router/app-router';

/** Inputs that accept a complete saved calibration or definition, with its other fields. */
const SAVED_DOCUMENT_PATHS =
  /\.anchors|^assessments\.readDefinition\.base|^planning\.(design\.definition|simulate\.calibration)/;

/** Returns the paths of objects that would ignore a misspelt field: they have optional fields and allow unknown ones. */
function findLenientObjects(schema, path: string): string[] {
  const { properties = {}, required = [], additionalProperties, items, anyOf = [], oneOf = [] } = schema;
  const lenient = additionalProperties !== false && Object.keys(properties).length > required.length;
  return [
    ...(lenient ? [path] : []),
    ...Object.entries(properties).flatMap(([name, child]) => findLenientObjects(child, `${path}.${name}`)),
    ...[items ?? [], anyOf, oneOf].flat().flatMap((child) => findLenientObjects(child, path)),
  ];
}

test('no procedure ignores a field that it does not know', () => {
  const lenient = Object.entries(appRouter._def.procedures).flatMap(([path, { _def }]) =>
    _def.inputs
      .filter((input) => input instanceof z.ZodType)
      .flatMap((input) => findLenientObjects(z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' }), path)),
  );
  expect(lenient.filter((path) => !SAVED_DOCUMENT_PATHS.test(path))).toEqual([]);
});

test.each([
  { scale: { stdev: 15 } },
  { calibration: { prior: 'none' } },
  { items: [{ name: 'q1', format: 'scored', state: 'pretest' }] },
])('the definition %j is refused', (definition) => {
  expect(assessmentDefinitionSchema.safeParse(definition).error?.issues).toMatchObject([{ code: 'unrecognized_keys' }]);
});
