import { InputError, type Item } from '@itemwise/schemas';
import { decodeMarks, encodeMarks, getCategoryLabels, listPermittedResponses } from './marks';
import { INVALID, type Responses } from './responses';

/** For each category of `from`, the same response's category in `to`: -1 for a score or option that `to` lacks. */
function mapCategories(from: Item, to: Item): number[] {
  if (from.format === 'scored' && to.format === 'scored') return from.scores.map((score) => to.scores.indexOf(score));
  if (from.format === 'scored' || to.format === 'scored' || from.format !== to.format) {
    throw new InputError({
      code: 'item-format-mismatch',
      parameters: { item: from.name, readFormat: from.format, definedFormat: to.format },
    });
  }
  const categories = new Map(listPermittedResponses(to).map((response, c) => [response, c]));
  return listPermittedResponses(from).map((response) => {
    const options = decodeMarks(from, response);
    if (!options.every((option) => to.options.includes(option))) return -1;
    return categories.get(encodeMarks(to, options)) ?? INVALID;
  });
}

/**
 * Recodes `responses` to `items`, matched by name: a calibration's items, a corrected key, or a subtest. Items absent
 * from `items` are dropped, and items absent from `responses` are treated as not administered.
 */
export function recodeResponses(responses: Responses, items: Item[]): Responses {
  const indexByName = new Map(items.map((item, j) => [item.name, j]));
  const targets = responses.items.map((item) => indexByName.get(item.name) ?? -1);
  const maps = responses.items.map((item, j) => (targets[j] < 0 ? [] : mapCategories(item, items[targets[j]])));
  const unchanged = targets.every((target, j) => target === j && maps[j].every((category, c) => category === c));
  if (unchanged) return { ...responses, items };

  // For each form, the positions of its remaining items, in their new order.
  const retainedPositions = responses.forms.map((form) =>
    [...form.keys()].filter((k) => targets[form[k]] >= 0).sort((k, l) => targets[form[k]] - targets[form[l]]),
  );
  const { examineeForms, ids } = responses;
  const offsets = new Uint32Array(ids.length + 1);
  for (let i = 0; i < ids.length; i++) offsets[i + 1] = offsets[i] + retainedPositions[examineeForms[i]].length;
  const cells = new Uint16Array(offsets[ids.length]);
  for (let i = 0, cellIndex = 0; i < ids.length; i++) {
    const form = responses.forms[examineeForms[i]];
    for (const k of retainedPositions[examineeForms[i]]) {
      const cell = responses.cells[responses.offsets[i] + k];
      const category = cell >= INVALID ? cell : maps[form[k]][cell];
      if (category < 0) {
        const item = responses.items[form[k]];
        const parameters = { examineeId: ids[i], response: getCategoryLabels(item)[cell] };
        throw new InputError({ code: 'response-not-in-definition', parameters, column: item.name });
      }
      cells[cellIndex++] = category;
    }
  }
  const forms = responses.forms.map((form, f) => Uint16Array.from(retainedPositions[f], (k) => targets[form[k]]));
  return { ...responses, items, forms, offsets, cells };
}
