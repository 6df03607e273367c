import { prepareReport, reportData } from '@itemwise/pipeline';
import { mean, variance } from '@itemwise/numerics';
import {
  ExamineeReport,
  GroupReport,
  ItemReport,
  renderTechnicalReport,
  TechnicalReport,
  TrendPlot,
} from '@itemwise/reports';
import { simulate } from '@itemwise/simulation';
import { readRecords } from '@itemwise/testing';
import { parseHTML } from 'linkedom';
import { fileURLToPath } from 'node:url';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { describe, expect, it } from 'vitest';
import { PlotDocumentContext } from '../src/plots/figure';
import { HierarchyPlot } from '../src/plots/hierarchy';
import { ScoreDistributionPlot } from '../src/plots/score-distribution';
import { TracePlots } from '../src/plots/trace';
import { ScoreOverview } from '../src/technical/scores';
import { analyseExample, CUTS } from './example';

const example = await analyseExample();
const data = await prepareReport(example.responses, example, { group: 'school', cuts: CUTS, examinees: true });
const { reporting } = data.scores;

function render(component, props) {
  const { document } = parseHTML('<html></html>');
  const container = document.createElement('div');
  container.innerHTML = renderToStaticMarkup(
    createElement(PlotDocumentContext, { value: document }, createElement(component, props)),
  );
  return container;
}

const getTexts = (root, selector) => [...root.querySelectorAll(selector)].map((element) => element.textContent);
const getFirstTableCells = (root) => [...root.querySelector('tbody').children].map((row) => getTexts(row, 'th, td'));

describe('the example', () => {
  it('has one problem, its wrong key, and profiles that the diagnosis finds', () => {
    const problems = data.review.items.filter(({ flags }) => flags[0]?.severity === 'problem');
    expect(problems.map(({ item, suggestedKey }) => [item, suggestedKey])).toEqual([['map_scale', ['C']]]);
    const truth = readRecords(fileURLToPath(new URL('../../../examples/true-profiles.csv', import.meta.url)));
    const isCorrect = data.examinees.map(({ attributes }, i) =>
      attributes.every(({ attribute, level }) => level === Number(truth[i][attribute])),
    );
    expect(mean(isCorrect.map(Number))).toBeGreaterThan(0.85);
  });
});

describe('the technical report', () => {
  it('opens with what needs attention, links to each item, and names no examinee', async () => {
    const html = await renderTechnicalReport(JSON.parse(JSON.stringify(data)));
    const { document } = parseHTML(html);
    expect(getTexts(document, 'h2')).toEqual([
      'What needs attention',
      'Scores',
      'Reliability',
      'Model fit',
      'Information',
      'Items',
      'Diagnosis',
      'By school',
      'Method',
    ]);
    expect(getTexts(document, '#attention li')[0]).toMatch(/Likely miskey map_scale/);
    for (const link of document.querySelectorAll('a')) {
      const target = document.querySelector(link.getAttribute('href'));
      expect((target.closest('details') ?? target).textContent.startsWith(link.textContent)).toBe(true);
    }
    for (const plot of document.querySelectorAll('.iw-plot'))
      expect(plot.getAttribute('aria-label').length).toBeGreaterThan(30);
    expect(html).not.toMatch(/NaN|undefined|Infinity|P1001/);
  });

  it('reports an unconverged fit and a missing review in its verdict', () => {
    const getVerdict = (parts) =>
      getTexts(render(TechnicalReport, { data: { title: '', ...parts } }), '#attention strong')[0];
    expect(getVerdict({ calibration: { ...data.calibration, converged: false } })).toMatch(
      /^1 problem needs a decision/,
    );
    expect(getVerdict({ calibration: data.calibration })).toBe('The items have not been reviewed.');
  });

  it('renders every format, the widest items, and items that could not be calibrated', async () => {
    const model = ['single', 'graded', 'subset', 'elimination', 'choose', 'true-false', '3pl'];
    const { responses, calibration } = simulate({
      examinees: 300,
      items: 8,
      model,
      options: [26, 4, 4, 4, 4, 4, 4],
      categories: 30,
    });
    calibration.items[7].parameters = [];
    const { review } = await prepareReport(responses, { calibration });
    const pages = review.items.map((item) => render(ItemReport, { item, review, calibration }));
    expect(pages.map((page) => page.querySelectorAll('.iw-plot').length)).toEqual([2, 2, 2, 2, 2, 2, 2, 0]);
    for (const page of pages) expect(page.outerHTML).not.toMatch(/NaN|undefined|Infinity/);
  });
});

describe('the group report', () => {
  const getScaleScores = (includesSchool) =>
    data.examinees.filter(({ carried }) => includesSchool(carried[0].value)).map(({ scaleScore }) => scaleScore);
  const createExpectedRow = (name, scores) =>
    [
      name,
      scores.length,
      ...[mean(scores), 1.96 * Math.sqrt(variance(scores) / scores.length), Math.sqrt(variance(scores))].map(
        Math.round,
      ),
      ...[
        [0, 430],
        [430, 560],
        [560, 9999],
      ].map(([from, to]) => `${Math.round((100 * scores.filter((x) => x >= from && x < to).length) / scores.length)}%`),
    ].map(String);

  it("gives each group's statistics, and suppresses a small group, in the total too", () => {
    const report = render(GroupReport, { grouping: data.groupings[0], reporting });
    expect(getFirstTableCells(report)).toEqual([
      ...['Alder Park', 'Brook Lane', 'Cedar Hill', 'Dune Road'].map((name) =>
        createExpectedRow(
          name,
          getScaleScores((school) => school === name),
        ),
      ),
      createExpectedRow(
        'All groups shown',
        getScaleScores((school) => school !== 'Elm Island'),
      ),
    ]);
    expect(report.outerHTML.match(/Elm Island/g)).toHaveLength(1);
  });

  it.each([
    [9, 0],
    [10, 1],
  ])('with %i scored, shows %i heat maps', (scored, plots) => {
    const groups = [{ ...data.groupings[0].groups[0], scored }];
    const report = render(GroupReport, { grouping: { column: 'school', groups }, reporting });
    expect([report.querySelectorAll('.iw-heat-map').length, Math.sign(report.querySelectorAll('td').length)]).toEqual([
      plots,
      plots,
    ]);
  });
});

describe('the examinee report', () => {
  const createSkill = (attribute, lowest, highest, next, probabilities) => ({
    attribute,
    lowest,
    highest,
    next,
    probabilities,
    level: lowest === highest ? lowest : null,
  });
  const renderExaminee = (overrides) =>
    render(ExamineeReport, { result: { ...data.examinees[0], ...overrides }, title: 'Test', reporting });

  it('gives the likely range, and says when it crosses a cut', () => {
    const near = renderExaminee({ scaleScore: 550, scaleSe: 25, level: 'Basic' }).textContent;
    expect(near).toContain('between 501 and 599');
    expect(near).toContain('could have been “Proficient”.');
    expect(renderExaminee({ scaleScore: 500, scaleSe: 25, level: 'Basic' }).textContent).not.toContain(
      'could have been',
    );
  });

  it('lists determined levels, undetermined levels and next steps', () => {
    const page = renderExaminee({
      attributes: [
        createSkill('Fractions', 1, 2, 2),
        createSkill('Ratios', 1, 1, null, [0.4, 0.6]),
        createSkill('Percentages', 0, 0, 1, [0.95, 0.05]),
      ],
    });
    expect(getFirstTableCells(page)).toEqual([
      ['Fractions', '●?○ Level 1 to 2', '–'],
      ['Ratios', '● Mastered', 'Not sure'],
      ['Percentages', '○ Not yet', 'Very likely'],
    ]);
    expect(getTexts(page, 'li')).toEqual([
      'Fractions: this test cannot tell level 1 and level 2 apart for you.',
      'Ratios: the table gives the best guess, but your answers do not settle it.',
      'Fractions, level 2: check first whether you can do this already.',
      'Ratios: practise this, to be sure of it.',
      'Percentages',
    ]);
    const beginner = renderExaminee({
      attributes: [createSkill('Fractions', 0, 0, 1), createSkill('Ratios', 0, 0, null)],
    });
    expect(getTexts(beginner, 'li')).toEqual(['Fractions, level 1', 'Later: Ratios, which builds on Fractions.']);
  });

  it.each([
    [{ First_name: 'Ana', Last_name: 'Kovač', teacher_name: 'Lee' }, 'Ana Kovač'],
    [{ Surname: 'Kovač', Name: 'Ana' }, 'Ana Kovač'],
    [{ 'Pupil name': 'Ana Kovač', surname: 'Kovač', school_name: 'Alder' }, 'Ana Kovač'],
    [{ parent_name: 'Lee' }, 'Report for p1'],
  ])('is headed by the name in %j', (cells, expected) => {
    const carried = Object.entries(cells).map(([column, value]) => ({ column, value }));
    expect(getTexts(renderExaminee({ id: 'p1', carried }), 'h2')).toEqual([expected]);
  });

  it('gives the lowest score that reaches a fractional cut', () => {
    const cuts = [{ level: 'Pass', score: 467.4 }];
    const result = { ...data.examinees[0], scaleScore: 467, level: 'Below' };
    const page = render(ExamineeReport, {
      result,
      title: '',
      reporting: { ...reporting, cuts, levels: ['Below', 'Pass'] },
    });
    expect(page.textContent).toContain('Pass starts at 468');
  });

  it('shows nothing of a withheld result, and no column that was not asked for', () => {
    const page = renderExaminee({
      status: 'withheld',
      scaleScore: null,
      carried: [{ column: 'notes', value: 'private' }],
    }).textContent;
    expect(page).toContain('withheld');
    expect(page).not.toMatch(/Fractions|private/);
  });
});

describe('plots', () => {
  it('put each skill below its prerequisites', () => {
    const links = [
      ['a', 'b'],
      ['b', 'c'],
      ['a', 'c'],
    ].map(([prerequisite, attribute]) => ({ prerequisite, attribute }));
    const plot = render(HierarchyPlot, {
      attributes: ['c', 'a', 'b'].map((name) => ({ name, topLevel: 1 })),
      hierarchy: links,
    });
    const yPositions = Object.fromEntries(
      [...plot.querySelectorAll('text')].map((text) => [
        text.textContent,
        Number(/,([\d.]+)/.exec(text.getAttribute('transform'))[1]),
      ]),
    );
    expect(yPositions.a).toBeLessThan(yPositions.b);
    expect(yPositions.b).toBeLessThan(yPositions.c);
  });

  it('split the stored draws into chains', () => {
    const items = [{ name: 'x', parameters: [{ name: 'a', estimate: 0, rhat: 2 }] }];
    const posterior = { items: [{ name: 'x', draws: [[1], [1], [1], [5], [5], [5]] }] };
    const plot = render(TracePlots, { calibration: { items, posterior, settings: { chains: 2 } } });
    expect(plot.querySelector('svg').getAttribute('aria-label')).toContain('1.00, 5.00');
  });

  it('do not connect a window that is on another scale', () => {
    const points = [500, 520, null, 400].map((mean, w) => ({
      windowName: 'Spring',
      mean,
      meanSe: 4,
      comparable: w < 3,
      reporting,
    }));
    const plot = render(TrendPlot, { points });
    expect(plot.querySelector('svg').getAttribute('aria-label')).toContain(
      'Spring: 520. Spring: 400, on another scale.',
    );
    expect(plot.querySelector('g[stroke-width="2"] path').getAttribute('d').match(/L/g)).toHaveLength(1);
  });

  it('wrap long labels, and cut none', () => {
    const windowName = 'Mathematics screening, second half of the year (Žilina)';
    const plot = render(TrendPlot, { points: [{ windowName, mean: 500, meanSe: 4, comparable: true, reporting }] });
    expect(getTexts(plot, 'tspan').join(' ')).toBe(windowName);
  });

  it.each([
    [460, 590],
    [460, 480],
    [460, 790],
  ])('label cuts at %d and %d with whole level names', (...scores) => {
    const cuts = ['Proficient', 'Advanced'].map((level, index) => ({ level, score: scores[index] }));
    const histogram = [200, 475, 775].map((from) => ({ from, to: from + 25, count: 10 }));
    const plot = render(ScoreDistributionPlot, {
      scores: { histogram, scored: 30, reporting: { ...reporting, cuts } },
    });
    expect(getTexts(plot, 'text')).toEqual(expect.arrayContaining(['Proficient', 'Advanced']));
  });

  it('report the outliers that they exclude', () => {
    const histogram = [
      { from: 475, to: 500, count: 200 },
      { from: 1400, to: 1425, count: 1 },
    ];
    expect(render(ScoreDistributionPlot, { scores: { histogram, scored: 201, reporting } }).textContent).toContain(
      '1 score beyond the ends',
    );
  });
});

it('says that the figures of scored examinees are hidden, not that there are no scores', () => {
  const scores = { ...data.scores, scored: 6, figures: null };
  expect(render(ScoreOverview, { scores }).textContent).toContain('The figures are hidden');
});

describe("the reports' data", () => {
  it('gets scores for examinees whose diagnosis needed no calibration', async () => {
    const diagnosis = { ...example.diagnosis, model: { ...example.diagnosis.model, calibration: undefined } };
    const { examinees } = await prepareReport(
      example.responses,
      { diagnosis, review: data.review },
      { examinees: true, threads: 1 },
    );
    expect(examinees.map(({ scaleScore }) => scaleScore)).toEqual(data.examinees.map(({ scaleScore }) => scaleScore));
  });

  it('rejects scores of another estimator, other examinees, and cuts out of order', () => {
    const { scores, diagnosis } = example;
    const matchFault = (code) => expect.objectContaining({ faults: [expect.objectContaining({ code })] });
    expect(() => reportData({ scores: { ...scores, estimator: 'eap' } })).toThrow(matchFault('scale-scores-need-wle'));
    expect(() => reportData({ scores: { ...scores, ids: scores.ids.toReversed() }, diagnosis })).toThrow(
      matchFault('scores-and-profiles-differ'),
    );
    expect(() => reportData({ scores }, { cuts: CUTS.toReversed() })).toThrow(matchFault('invalid-value'));
  });
});
