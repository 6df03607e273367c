import { importResponses } from '@itemwise/io';
import type { Command } from 'commander';
import { type JobFlags, runJob } from '../job';
import { addFileReadingOptions, formatNotes, type InputFlags } from '../options';

export function addImportCommand(program: Command): void {
  const command = program
    .command('import')
    .description("write a vendor's export as responses.csv and items.csv")
    .argument('<files...>', 'the export: one file, several, a zip archive or a directory of QTI results');
  addFileReadingOptions(command)
    .optionsGroup('Output:')
    .option('--out <directory>', 'where the output files go', 'results')
    .action((paths: string[], { format, encoding, id, out }: InputFlags & JobFlags) =>
      runJob({ out }, async (control) => {
        const { outputs, notes } = await importResponses(paths, { format, encoding, id }, control);
        return { outputs, summary: formatNotes(notes) };
      }),
    );
}
