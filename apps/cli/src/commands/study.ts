import type { Command } from 'commander';
import { addDefaultsStudy } from './defaults-study';
import { addDiagnosisStudies } from './diagnosis-studies';
import { addReviewStudies } from './review';
import { addOptionStudies } from './simulation';

export function addStudyCommand(program: Command): void {
  const study = program.command('study').description('rerun a study on simulated data');
  addDefaultsStudy(study);
  addDiagnosisStudies(study);
  addOptionStudies(study);
  addReviewStudies(study);
}
