import { type FaultInput, InputError, MAX_FAULTS } from '@itemwise/schemas';

/** A parameter may be a cell of any size, and faults are stored and sent to clients. */
const MAX_PARAMETER_LENGTH = 200;

function truncateParameters(parameters: object = {}): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(parameters)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'string' ? value.slice(0, MAX_PARAMETER_LENGTH) : value]),
  );
}

/** Collects the faults of one input, and throws an `InputError` once there are `MAX_FAULTS`. */
export class FaultList {
  private readonly faults: FaultInput[] = [];

  constructor(private readonly file?: string) {}

  add(fault: FaultInput): void {
    this.faults.push({ file: this.file, ...fault, parameters: truncateParameters(fault.parameters) } as FaultInput);
    if (this.faults.length >= MAX_FAULTS) throw this.createError();
  }

  /** Adds an unrecoverable fault and throws. */
  addAndThrow(fault: FaultInput): never {
    this.add(fault);
    throw this.createError();
  }

  /** Throws an `InputError` if any fault was added. */
  throwIfAny(): void {
    if (this.faults.length > 0) throw this.createError();
  }

  /** Orders the faults by file, in order of first occurrence, and then by line. */
  private createError(): InputError {
    const getFileOrder = ({ file }: FaultInput): number => this.faults.findIndex((fault) => fault.file === file);
    return new InputError(
      this.faults.toSorted((a, b) => getFileOrder(a) - getFileOrder(b) || (a.line ?? 0) - (b.line ?? 0)),
    );
  }
}
