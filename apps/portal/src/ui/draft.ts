import { useState } from 'react';

const drafts = new Map<string, unknown>();

/** Like `useState`, but the value outlives the component, until the page is reloaded or someone else signs in. */
export function useDraft<Value>(key: string, initialValue: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState((drafts.get(key) as Value | undefined) ?? initialValue);
  function setDraft(nextValue: Value): void {
    drafts.set(key, nextValue);
    setValue(nextValue);
  }
  return [value, setDraft];
}

export function clearDrafts(): void {
  drafts.clear();
}
