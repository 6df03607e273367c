import {
  type Attribute,
  capitalize,
  type ExamineeResult,
  formatDecimal,
  getExamineeName,
  MISSING_VALUE_TEXT,
  type Reporting,
  type SubscoreResult,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Column } from '../ui/table';
import type { WindowContext } from '../windows/context';
import { formatRawScore, formatScaleScore, formatSkillLevel } from './format';

type ResultColumn = Column<ExamineeResult>;

export function getNameSortKey(result: ExamineeResult): string {
  return getExamineeName(result).sortKey;
}

export function ExamineeLink({ result, href }: { result: ExamineeResult } & Pick<WindowContext, 'href'>): ReactNode {
  return <Link href={href('examinee', { id: result.id })}>{getExamineeName(result).displayName ?? result.id}</Link>;
}

function createSkillColumn(attribute: Attribute): ResultColumn {
  const getLevel = ({ attributes }: ExamineeResult): number | null =>
    attributes.find((each) => each.attribute === attribute.name)?.level ?? null;
  return {
    heading: attribute.name,
    kind: 'skill',
    sortValue: getLevel,
    cell(result) {
      const level = getLevel(result);
      const tone = level === null ? 'idle' : level === 0 ? 'warn' : level === attribute.topLevel ? 'good' : 'busy';
      return <span className={tone}>{formatSkillLevel(result, attribute)}</span>;
    },
  };
}

function createSubscoreColumn(domain: string, { scale }: Pick<Reporting, 'scale'>): ResultColumn {
  const findSubscore = ({ subscores }: ExamineeResult): SubscoreResult | undefined =>
    subscores?.find((each) => each.domain === domain);
  return {
    heading: domain,
    kind: 'figure',
    sortValue: (result) => findSubscore(result)?.scaleScore ?? null,
    cell(result) {
      const { scaleScore = null, contrast } = findSubscore(result) ?? {};
      const text = formatDecimal(scaleScore, scale.decimals);
      return contrast ? `${text} (${contrast})` : text;
    },
  };
}

/**
 * The name, the scores, the subscores that add value and the skills, then the carried `columns`. The id has a column of its own if any of `results`
 * has a name.
 */
export function createResultColumns(
  results: ExamineeResult[],
  { levels, attributes, domains = [], ...reporting }: Reporting,
  columns: string[],
  href: WindowContext['href'],
): (ResultColumn | false)[] {
  const hasNames = results.some((result) => getExamineeName(result).displayName);
  const createCarriedColumn = (name: string): ResultColumn => {
    const getValue = ({ carried }: ExamineeResult): string | null =>
      carried.find(({ column }) => column.toLowerCase() === name.toLowerCase())?.value ?? null;
    return {
      heading: capitalize(name.replaceAll('_', ' ')),
      kind: 'label',
      cell: (result) => <span>{getValue(result)}</span>,
      sortValue: getValue,
    };
  };
  return [
    {
      heading: hasNames ? 'Name' : 'Examinee',
      cell: (result) => <ExamineeLink result={result} href={href} />,
      sortValue: getNameSortKey,
    },
    {
      heading: 'Score',
      kind: 'figure',
      cell: (result) => <b>{formatScaleScore(result, reporting)}</b>,
      sortValue: ({ scaleScore }) => scaleScore,
    },
    levels.length > 0 && {
      heading: 'Level',
      cell: ({ level }) => level ?? MISSING_VALUE_TEXT,
      sortValue: ({ level }) => (level === null ? null : levels.indexOf(level)),
    },
    ...domains.filter(({ addsValue }) => addsValue).map(({ name }) => createSubscoreColumn(name, reporting)),
    ...attributes.map(createSkillColumn),
    { heading: 'Raw score', kind: 'figure', cell: formatRawScore, sortValue: ({ rawScore }) => rawScore },
    ...columns.map(createCarriedColumn),
    hasNames && { heading: 'Id', cell: ({ id }) => id, sortValue: ({ id }) => id },
  ];
}
