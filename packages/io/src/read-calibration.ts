import { restoreFittedItems } from '@itemwise/model';
import { checkDefinition, createNameFinder } from '@itemwise/responses';
import {
  CALIBRATION_FORMAT_VERSION,
  type CalibratedItem,
  type Calibration,
  calibrationSchema,
  InputError,
  isDichotomousModel,
  type ItemDeclaration,
  parseInput,
} from '@itemwise/schemas';
import { createItemBankParser } from './layouts/item-bank/bank-parser';
import { MAX_JSON_BYTES, readJson, readTable } from './read';
import { openSource, readPrefix, type Source } from './source';

export interface ItemBankOptions {
  /** D in D·a·(θ − b): 1 by default, or 1.7 for a bank in the normal metric. */
  logisticConstant?: number;
  /** The test's items. A marked item among them takes a right/wrong item's parameters, and keeps its options and key. */
  items?: readonly ItemDeclaration[];
  encoding?: string;
  /** Whether a file that has no logistic constant is accepted although `logisticConstant` is stated. */
  allowsUnusedConstant?: boolean;
}

function attachDeclarations(bank: CalibratedItem[], declared: readonly ItemDeclaration[]): CalibratedItem[] {
  const findDeclared = createNameFinder(declared.map(({ name }) => name));
  return bank.map((item) => {
    const declaration: ItemDeclaration | undefined = declared[findDeclared(item.name)];
    if (!declaration) return item;
    const { name } = declaration;
    const status = declaration.status === 'scored' ? item.status : declaration.status;
    // An item that Itemwise calibrated states its own scores, options and key.
    if (item.format !== 'scored' || (item.answers > 0 && declaration.format === 'scored'))
      return { ...item, name, status };
    if (declaration.format === 'scored')
      return {
        ...item,
        name,
        status,
        scores: declaration.scores?.length === item.scores.length ? declaration.scores : item.scores,
      };
    if (item.scores.length > 2) return item;
    const model = isDichotomousModel(item.model) ? item.model : '2pl';
    return { ...declaration, status, model, answers: item.answers, parameters: item.parameters };
  });
}

/** Whether `calibration` was read from a table of parameters, so that it may hold more items than one test. */
export function isItemBank({ examinees, logLikelihood }: Calibration): boolean {
  return examinees === 0 && logLikelihood === 0;
}

/** Reads `calibration.json`, or a table of item parameters: in the form a, b, c, or from mirt or flexMIRT. */
export async function readCalibration(source: Source, options: ItemBankOptions = {}): Promise<Calibration> {
  const { logisticConstant, items: declared = [], encoding, allowsUnusedConstant } = options;
  const { name, readChunks } = await openSource(source, MAX_JSON_BYTES);
  const bytes = await readPrefix(readChunks(), Infinity);
  const checkConstant = (isUsed: boolean): void => {
    if (
      logisticConstant === undefined ||
      logisticConstant === 1 ||
      (logisticConstant > 0 && (isUsed || allowsUnusedConstant))
    )
      return;
    throw new InputError({ file: name, code: 'logistic-constant-invalid' });
  };
  const isTable =
    /^PK|^PAR1|^\xff\xfe|\b(item|a1?)\b|\b[01]\t/i.test(bytes.toString('latin1', 0, 4096)) &&
    !/^\s*[{[]/.test(bytes.toString('utf8', 0, 64));
  checkConstant(isTable);
  if (!isTable) return readJson({ name, bytes }, calibrationSchema);
  const bank = await readTable({ name, bytes }, createItemBankParser(logisticConstant), encoding);
  checkConstant(bank.isTraditional);
  checkDefinition({ items: bank.value }, { items: bank });
  const { blank = 'omitted', missing = [], reporting, ...settings } = bank.rules ?? {};
  const calibration = {
    formatVersion: CALIBRATION_FORMAT_VERSION,
    converged: true,
    logLikelihood: 0,
    iterations: 0,
    examinees: 0,
    freeParameters: 0,
    settings,
    population: bank.population ?? { mean: 0, sd: 1 },
    reporting,
    blank,
    missing,
    items: attachDeclarations(bank.value, declared),
    warnings: [],
  };
  const parsed = parseInput(calibrationSchema, calibration, name);
  // Throws if an item's parameters do not fit its model.
  restoreFittedItems(parsed);
  return parsed;
}
