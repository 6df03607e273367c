// Simulating, and drawing the reports. No peer does either from the same inputs.
import { createOutputDirectory, timeCommand, timeLibrary } from '../measure';
import { recordResult } from '../record';

const REPORTS = [
  { workload: 'Report, 2,400 × 100 select-all', examinees: 2400, items: 100, hasExamineeReports: false },
  { workload: "Report and 5,000 examinees' reports", examinees: 5000, items: 30, hasExamineeReports: true },
];

export default async function runSuite(): Promise<void> {
  const million = { examinees: 1_000_000, items: 40, categories: 5 };
  const inMemory = await timeLibrary(million, async ({ simulate }, timed, settings) => {
    await timed(() => simulate(settings));
    return {};
  });
  recordResult({ workload: 'Simulate 1,000,000 × 40', interfaceName: 'library', ...inMemory });
  const flags = Object.entries(million).flatMap(([name, value]) => [`--${name}`, String(value)]);
  recordResult({
    workload: 'Simulate 1,000,000 × 40',
    interfaceName: 'command',
    ...(await timeCommand(['simulate', ...flags, '--out', createOutputDirectory()])),
  });

  for (const { workload, ...input } of REPORTS) {
    const timing = await timeLibrary(input, async (itemwise, timed, { examinees, items, hasExamineeReports }) => {
      const groups = [{ name: 'north' }, { name: 'south' }];
      const { responses, calibration } = itemwise.simulate({ examinees, items, model: 'subset', groups });
      const outputs = await timed(async () =>
        itemwise.reportOutputs(
          await itemwise.prepareReport(responses, { calibration }, { group: 'group', examinees: hasExamineeReports }),
        ),
      );
      const page = outputs['report.html'];
      return {
        note: `with review and scoring; report.html is ${'text' in page && (Buffer.byteLength(page.text) / 1e6).toFixed(1)} MB`,
      };
    });
    recordResult({ workload, interfaceName: 'library', ...timing });
  }
}
