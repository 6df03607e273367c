import { sum } from '@itemwise/numerics';
import {
  formatCount,
  formatSeries,
  MIN_VERY_LIKELY_PROBABILITY,
  MISSING_VALUE_TEXT,
  type Attribute,
  type AttributeResult,
  type ExamineeResult,
  type Hierarchy,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { formatLevelRange } from './group-report';
import { getPrerequisites } from './plots/hierarchy';
import { ReportTable } from './table';

type Skill = Attribute & AttributeResult;

interface SkillsProps {
  skills: Skill[];
  hierarchy: Hierarchy;
}

const MIN_LIKELY_PROBABILITY = 0.7;
const MAX_LISTED_MISCONCEPTIONS = 3;

function isAssessed({ lowest, highest, topLevel }: Skill): boolean {
  return lowest !== null && highest !== null && highest - lowest < topLevel;
}

/** The posterior probability of the reported level or range, if the classifier provides one. */
function getLevelProbability(skill: Skill): number | undefined {
  const { lowest, highest, probabilities } = skill;
  return isAssessed(skill) && probabilities ? sum(probabilities.slice(Number(lowest), Number(highest) + 1)) : undefined;
}

function isUncertain(skill: Skill): boolean {
  return (getLevelProbability(skill) ?? 1) < MIN_LIKELY_PROBABILITY;
}

function describeCertainty(skill: Skill): string {
  const probability = getLevelProbability(skill);
  if (probability === undefined) return MISSING_VALUE_TEXT;
  if (probability >= MIN_VERY_LIKELY_PROBABILITY) return 'Very likely';
  return probability >= MIN_LIKELY_PROBABILITY ? 'Likely' : 'Not sure';
}

/** Explains why the skill's level is undetermined. Returns undefined if it is determined. */
function describeUndeterminedLevel({ name, level, lowest, highest, topLevel }: Skill): string | undefined {
  if (lowest === null || highest === null) return `${name}: too few of its questions were answered.`;
  if (level !== null) return undefined;
  if (highest - lowest === topLevel) return `${name}: this test does not show whether you have it.`;
  const range = highest - lowest === 1 ? `level ${lowest} and level ${highest}` : `levels ${lowest} to ${highest}`;
  return `${name}: this test cannot tell ${range} apart for you.`;
}

/** The level to study next, with advice that qualifies it. Returns undefined if the skill has no next step. */
export function findNextStep(skill: Skill): { level: number; advice?: string } | undefined {
  const { level, next } = skill;
  if (level && isUncertain(skill)) return { level, advice: 'practise this, to be sure of it.' };
  if (next === null) return undefined;
  return { level: next, advice: level === null ? 'check first whether you can do this already.' : undefined };
}

function SkillLevel({ skill }: { skill: Skill }): ReactNode {
  const { level, lowest, highest, topLevel } = skill;
  if (lowest === null || highest === null) return formatLevelRange(skill, skill);
  return (
    <>
      <span className="iw-pips" aria-hidden="true">
        {'●'.repeat(lowest) + '?'.repeat(highest - lowest) + '○'.repeat(topLevel - highest)}
      </span>{' '}
      <span className="iw-level">
        {formatLevelRange(skill, skill)}
        {!!level && topLevel > 1 && ` of ${topLevel}`}
      </span>
    </>
  );
}

function NextSteps({ skills, hierarchy }: SkillsProps): ReactNode {
  const steps = skills.flatMap((skill) => {
    const step = findNextStep(skill);
    return step ? [{ skill, ...step }] : [];
  });
  const unmasteredNames = skills.filter((skill) => !skill.lowest && isAssessed(skill)).map(({ name }) => name);
  const blockedSteps = skills.filter(isAssessed).flatMap(({ name, next, lowest, topLevel }) => {
    const prerequisites = getPrerequisites(name, hierarchy).filter((other) => unmasteredNames.includes(other));
    return next === null && lowest !== topLevel && prerequisites.length > 0 ? [{ name, prerequisites }] : [];
  });
  if (steps.length === 0 && skills.every(({ level, topLevel }) => level === topLevel))
    return <p>You have reached the top level of every skill in this test.</p>;
  if (steps.length + blockedSteps.length === 0) return <p>This test cannot tell.</p>;
  return (
    <ul>
      {steps.map(({ skill: { name, topLevel }, level, advice }) => (
        <li key={name}>
          <strong>{name}</strong>
          {topLevel > 1 && `, level ${level}`}
          {advice && `: ${advice}`}
        </li>
      ))}
      {blockedSteps.map(({ name, prerequisites }) => (
        <li key={name}>
          Later: {name}, which builds on {formatSeries(prerequisites)}.
        </li>
      ))}
    </ul>
  );
}

/** The diagnostic part of an examinee's report: levels, undetermined skills, wrong ideas and next steps. */
export function ExamineeSkills({
  skills,
  hierarchy,
  misconceptions = [],
}: SkillsProps & Pick<ExamineeResult, 'misconceptions'>): ReactNode {
  const uncertainNames = skills.filter(isUncertain).map(({ name }) => name);
  const caveats = skills.flatMap((skill) => describeUndeterminedLevel(skill) ?? []);
  if (uncertainNames.length > 0)
    caveats.push(`${formatSeries(uncertainNames)}: the table gives the best guess, but your answers do not settle it.`);
  const hasProbabilities = skills.some((skill) => getLevelProbability(skill) !== undefined);
  return (
    <>
      <h3>Your skills</h3>
      <ReportTable
        caption="Your skills"
        rows={skills}
        columns={[
          { heading: 'Skill', cell: ({ name }) => name },
          { heading: 'Result', isText: true, cell: (skill) => <SkillLevel skill={skill} /> },
          hasProbabilities && { heading: 'How sure', isText: true, cell: describeCertainty },
        ]}
      />
      {caveats.length > 0 && (
        <>
          <h3>What this test could not determine</h3>
          <ul>
            {caveats.map((caveat, index) => (
              <li key={index}>{caveat}</li>
            ))}
          </ul>
        </>
      )}
      {misconceptions.length > 0 && (
        <>
          <h3>What your wrong answers point to</h3>
          <ul>
            {misconceptions
              .toSorted((left, right) => right.choiceCount - left.choiceCount)
              .slice(0, MAX_LISTED_MISCONCEPTIONS)
              .map(({ name, choiceCount }) => (
                <li key={name}>
                  {name} ({formatCount(choiceCount, 'question')})
                </li>
              ))}
          </ul>
        </>
      )}
      <h3>What to learn next</h3>
      <NextSteps skills={skills} hierarchy={hierarchy} />
    </>
  );
}
