import { checkStatedModel } from '@itemwise/model';
import type { AssessmentDefinition, AssessmentDefinitionInput } from '@itemwise/schemas';

/** A middleware for an input with a `definition`. Only the unparsed input shows whether its model was stated. */
export async function checkDefinitionModel<Result>(call: {
  input: { definition: AssessmentDefinition };
  getRawInput(): Promise<unknown>;
  next(): Promise<Result>;
}): Promise<Result> {
  const { definition } = (await call.getRawInput()) as { definition?: AssessmentDefinitionInput };
  checkStatedModel(call.input.definition.items, definition?.calibration);
  return call.next();
}
