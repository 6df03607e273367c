import { calibrate } from '@itemwise/estimation';
import { prepareReport } from '@itemwise/pipeline';
import { readDefinition, readResponses } from '@itemwise/io';
import { renderTechnicalReport } from '../src/html';
import { resolveSharedPath } from '@itemwise/testing';
import { expect, it } from 'vitest';

it('draws all of medical100 in under 3 MB', async () => {
  const definition = await readDefinition({ items: resolveSharedPath('data/medical100/items.csv') });
  const responses = await readResponses(resolveSharedPath('data/medical100/responses.csv'), definition);
  const { calibration } = await calibrate(responses, { threads: 1 });
  const html = await renderTechnicalReport(await prepareReport(responses, { calibration }, { group: 'gender' }));
  expect(html.match(/>Option curves</g)).toHaveLength(100);
  expect(Buffer.byteLength(html)).toBeLessThan(3_000_000);
});
