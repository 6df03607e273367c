import { prepareReport } from '@itemwise/pipeline';
import { reportOutputs } from '../src/html';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, describe, expect, it } from 'vitest';
import { analyseExample, CUTS } from './example';

const MARKUP = '</title><img src=x>&lt;';
const example = await analyseExample((text) => text.replace(/map_scale|Ratios|Dune Road|P1001/g, `$&${MARKUP}`));
const data = await prepareReport(example.responses, example, {
  title: MARKUP,
  group: 'school',
  cuts: CUTS,
  examinees: true,
});
const outputs = await reportOutputs({ ...data, examinees: data.examinees.slice(0, 5) });

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
afterAll(() => browser.close());

describe.each(['report.html', 'group-report.html', 'examinee-reports.html'])('%s', (name) => {
  it("loads nothing, keeps users' text as text, fits a phone and passes axe", async () => {
    const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.setContent(outputs[name].text);
    expect(await page.title()).toBe(MARKUP);
    expect(await page.locator('img, script').count()).toBe(0);
    expect(await page.textContent('main')).toContain(`Ratios${MARKUP}`);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    expect(requests).toEqual([]);
  });
});

it.each(['A4', 'Letter'])('prints a class on %s, a page to each examinee', async (format) => {
  const page = await browser.newPage();
  await page.setContent(outputs['examinee-reports.html'].text);
  expect((await page.pdf({ format })).toString('latin1').match(/\/Type \/Page\b/g)).toHaveLength(5);
});
