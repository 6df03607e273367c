import { createWarningFields, type ItemAnalysis, type Message } from '@itemwise/schemas';

/** Renders `messages` as a result's `notes`, with their codes and parameters at the same indices in `codedNotes`. */
export function createNoteFields(messages: readonly Message[]): Required<Pick<ItemAnalysis, 'notes' | 'codedNotes'>> {
  const { warnings, codedWarnings } = createWarningFields(messages);
  return { notes: warnings, codedNotes: codedWarnings };
}
