import { type Control, parseInput, reportProgressAndYield } from '@itemwise/schemas';
import * as z from 'zod';
import {
  drawReplicationSeeds,
  type Recovery,
  recoverySettingsSchema,
  RecoveryTally,
  refitModel,
  selectMethods,
} from './recovery';
import { ITEM_KINDS, type ItemKind, simulationSettingsSchema } from './settings';
import { simulate } from './simulate';

export const coverageSettingsSchema = recoverySettingsSchema.extend({
  models: z
    .array(z.enum(ITEM_KINDS))
    .min(1)
    .default([...ITEM_KINDS]),
  items: z.number().int().min(3).max(200).default(10),
  guesses: simulationSettingsSchema.shape.guesses,
});

export type CoverageStudyOptions = z.input<typeof coverageSettingsSchema> & Control;

export interface CoverageStudy {
  settings: z.output<typeof coverageSettingsSchema>;
  recovery: (Recovery & { model: ItemKind })[];
}

/** Estimates the coverage of 95% intervals. Each replication draws new items, with pair terms where they apply. */
export async function studyCoverage(options: CoverageStudyOptions = {}): Promise<CoverageStudy> {
  const settings = parseInput(coverageSettingsSchema, options, 'settings');
  const { models, examinees, items, guesses, replications } = settings;
  const recovery: CoverageStudy['recovery'] = [];
  for (const model of models) {
    const tallies = { em: new RecoveryTally('em'), mcmc: new RecoveryTally('mcmc') };
    for (const [r, seed] of drawReplicationSeeds(settings, ITEM_KINDS.indexOf(model)).entries()) {
      await reportProgressAndYield(options, model, r / replications);
      const { responses, calibration: truth } = simulate({ seed, model, examinees, items, guesses });
      for (const method of selectMethods(r, settings))
        tallies[method].add(await refitModel(responses, truth, { ...settings, method }, options), truth);
    }
    recovery.push(...Object.values(tallies).flatMap((tally) => tally.summarise().map((row) => ({ model, ...row }))));
  }
  return { settings, recovery };
}
