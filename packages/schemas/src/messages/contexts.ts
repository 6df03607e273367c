import type { MessageContext } from './types';

/** `"blank"`, or `blank: "omitted"`. The API, stored messages and output files use this context too. */
export const LIBRARY_CONTEXT: MessageContext = {
  frontEnd: 'library',
  formatSetting: (name, value) => (value === undefined ? `"${name}"` : `${name}: ${JSON.stringify(value)}`),
};

/** `--blank`, `--blank omitted`, or `--option-pairs off`. */
export const COMMAND_CONTEXT: MessageContext = {
  frontEnd: 'command',
  formatSetting: (name, value) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (typeof value === 'boolean') return `${flag} ${value ? 'on' : 'off'}`;
    return value === undefined ? flag : `${flag} ${value}`;
  },
};
