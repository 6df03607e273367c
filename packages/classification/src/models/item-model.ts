import type { Attribute, Item, ItemRule } from '@itemwise/schemas';
import type { ProfileSpace } from '../q-matrix/profiles';
import type { DiagnosticItem } from './diagnostic-test';
import type { Partition } from './partition';

/** The fields of an item that determine its partition. */
export interface ItemSpecification {
  item: Item;
  /** The Q row or, with a Q row for each option, those rows concatenated in the order of the options. */
  row: readonly number[];
  /** Each profile's ideal score, if the definition has a table of ideal responses. */
  tableScores?: readonly number[];
}

/**
 * A condensation rule: maps the requirements of a Q row that a profile meets to a class key. A requirement is a positive
 * entry of the row, and is met if the profile's level is at least that entry.
 */
export interface Condensation {
  /** The weight of a met requirement. `requirementIndex` counts the row's positive entries from 0. */
  getWeight(requiredLevel: number, requirementIndex: number): number;
  /** The class key, given the total weight of the met requirements. */
  toKey(totalWeight: number, requirementCount: number): number;
}

/**
 * The behaviour of one rule, such as DINA or G-DINA. To add a rule, implement this in `rules/`, register it in
 * `registry.ts`, and add its name to `RULES`. A model is stateless and is looked up by name, so a `DiagnosticItem` is
 * plain data that can be sent to a worker thread.
 */
export interface DiagnosticItemModel {
  /** Present if one Q row determines the partition. */
  condensation?: Condensation;
  /**
   * Whether a class is identified by its ideal score, as distance classifiers require. If false, classes are reported by
   * key, and `computeIdealScore` only centres the prior and defines a slip.
   */
  hasIdealScores: boolean;
  /** Whether each response category is an outcome of its own. If false, categories of equal score are one outcome. */
  isNominal: boolean;
  partitionProfiles(space: ProfileSpace, specification: ItemSpecification): Partition;
  /** The score of each of the item's response categories. NaN if the category does not reach the rule's step. */
  mapCategories(item: Item, rule: ItemRule): number[];
  /** The ideal score of the class with this `key`. */
  computeIdealScore(rule: ItemRule, row: readonly number[], key: number, item: Item): number;
  /** A label for the class with this `key`, in the item table. */
  describeClass(item: DiagnosticItem, key: number, attributes: Attribute[]): string;
  /** The number of free parameters. */
  countParameters(item: DiagnosticItem): number;
  /** Positive weights `[class][outcome]` that are proportional to the prior means. */
  computePriorWeights(item: DiagnosticItem): Float64Array[];
  /**
   * Returns the M-step, which converts positive expected counts `rows[class][outcome]` to maximum-likelihood
   * probabilities, in place. If `isMonotone`, meeting more requirements never lowers the expected score.
   */
  createMStep(item: DiagnosticItem, isMonotone: boolean): (rows: Float64Array[]) => void;
  /** For each parameter, the derivatives of the probabilities `rows`, at `class·outcomeCount + outcome`. */
  computeJacobian(item: DiagnosticItem, rows: Float64Array[]): Float64Array[];
  /** The alternatives to the item's Q row that one round of validation evaluates. */
  listCandidateRows(space: ProfileSpace, item: DiagnosticItem): number[][];
  /** The log prior odds against the item's Q row, in validation. */
  computeRowPenalty(item: DiagnosticItem): number;
}
