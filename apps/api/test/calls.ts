// Valid requests for every procedure and route. The access test fails if one is missing.
import type { Role } from '@itemwise/schemas';

/** Ids of one organisation's resources. */
export type ResourceIds = Record<
  'assessmentId' | 'windowId' | 'runId' | 'batchId' | 'releaseId' | 'tokenId' | 'userId' | 'examineeId',
  string
>;

export interface Call {
  /** The minimum role, stated independently of the router. */
  role: Role;
  /** Each valid combination of id fields in the input. */
  idFieldSets: (keyof ResourceIds)[][];
  /** The rest of a valid input. */
  input?: object;
  /** For an upload, whose input is its query string. */
  body?: string;
}

export const DEFINITION = {
  groups: ['school', 'class'],
  items: ['a', 'b', 'c', 'd'].map((name) => ({ name, format: 'scored' as const })),
};
export const RECORD = { id: 'pupil-new', school: 'Hidden Hill', class: '4A', a: 1, b: 0, c: 1, d: 0 };
export const FILE = [Object.keys(RECORD), Object.values(RECORD)].join('\n');

const defineCall = (role: Role, idFieldSets: Call['idFieldSets'] = [[]], input?: object, body?: string): Call => ({
  role,
  idFieldSets,
  input,
  body,
});
const assessment: Call['idFieldSets'] = [['assessmentId']];
const window: Call['idFieldSets'] = [['windowId']];
const run: Call['idFieldSets'] = [['runId']];
const source = [...window, ...run];
const filters = [[], ...assessment, ...window];
const examinee: Call['idFieldSets'] = [['examineeId'], ['examineeId', 'assessmentId']];
const changes = [{ action: 'drop-item', item: 'a' }];
const within = { school: RECORD.school, class: RECORD.class };
const definition = JSON.stringify(DEFINITION);

/** The owner makes these calls in this order, so those that destroy come last. */
export const CALLS: Record<string, Call> = {
  'session.me': defineCall('viewer'),
  'system.status': defineCall('analyst'),
  'audit.list': defineCall('analyst', [...filters, ['userId'], ['examineeId']]),
  'tokens.list': defineCall('admin'),
  'tokens.create': defineCall('admin', [[]], { name: 'New', role: 'viewer' }),
  'users.list': defineCall('admin'),
  'users.scopeColumns': defineCall('admin'),
  'users.create': defineCall('admin', [[]], { email: 'new@example.org', name: 'New', role: 'analyst' }),
  'users.import': defineCall('admin', [[]], {
    file: { name: 'users.csv', base64: btoa('email,role\nlisted@example.org,analyst') },
  }),
  'users.update': defineCall('admin', [['userId']], { name: 'Renamed' }),
  'users.invite': defineCall('admin', [['userId']]),
  'session.changePassword': defineCall('viewer', [[]], { currentPassword: '', password: 'a new password' }),

  'results.summary': defineCall('viewer', source),
  'results.estimates': defineCall('viewer', source),
  'results.page': defineCall('viewer', source),
  'results.get': defineCall(
    'viewer',
    source.map((idFields) => [...idFields, 'examineeId']),
  ),
  'results.groups': defineCall('viewer', source, { column: 'school' }),
  'results.groupNames': defineCall('viewer', [...source, ...assessment], { column: 'class' }),
  'results.group': defineCall('viewer', source, { within }),
  'results.itemDifferences': defineCall('viewer', source, { within }),
  'results.ownGroups': defineCall('viewer'),
  'results.files': defineCall('viewer', source),
  'results.trend': defineCall('viewer', assessment),
  'results.history': defineCall('viewer', examinee),
  'results.changes': defineCall('analyst', source),
  'examinees.score': defineCall('analyst', source, { responses: RECORD }),

  'assessments.list': defineCall('viewer'),
  'assessments.get': defineCall('viewer', assessment),
  'assessments.versions': defineCall('analyst', assessment),
  'assessments.version': defineCall('analyst', assessment),
  'assessments.readDefinition': defineCall('analyst', [[]], { files: {} }),
  'assessments.create': defineCall('analyst', [[]], { name: 'New' }),
  'assessments.update': defineCall('analyst', assessment, { schedule: null }),
  'assessments.revise': defineCall('analyst', assessment, { definition: DEFINITION }),
  'assessments.previewSchedule': defineCall('analyst', [[]], { cron: '0 2 * * *' }),
  'assessments.loadExample': defineCall('analyst'),
  'analyses.submit': defineCall('analyst', [[]], { definitionBytes: definition.length }, definition + FILE),
  // A preview echoes the caller's own file, which must not hold the marker of another organisation's data.
  'analyses.preview': defineCall(
    'analyst',
    [[]],
    { definitionBytes: definition.length },
    definition + FILE.replaceAll('Hidden', 'Own'),
  ),
  'analyses.discard': defineCall('analyst', run),
  'planning.design': defineCall('analyst', [[]], {
    definition: { qMatrix: { attributes: ['A'], rows: [{ item: 'q', levels: [1] }] } },
  }),
  'planning.simulate': defineCall('analyst', [[]], { examinees: 10 }),
  'planning.simulateProfiles': defineCall('analyst', [[]], { examinees: 10 }),

  'windows.list': defineCall('viewer', assessment),
  'windows.get': defineCall('viewer', window),
  'windows.status': defineCall('analyst', window),
  'windows.adoptChanges': defineCall('analyst', window),
  'windows.create': defineCall('analyst', assessment, { name: 'New' }),
  'windows.update': defineCall('analyst', window, { name: 'Renamed' }),
  'windows.revise': defineCall('analyst', window, { definition: DEFINITION }),
  'windows.close': defineCall('analyst', window),
  'batches.list': defineCall('analyst', window),
  'batches.preview': defineCall('analyst', window, {}, FILE),
  'batches.upload': defineCall('analyst', window, {}, FILE),
  'batches.submit': defineCall('analyst', window, { records: [RECORD] }),
  'adjudications.preview': defineCall('analyst', window, { changes }),
  'adjudications.create': defineCall('analyst', window, { changes, reason: 'Misprinted' }),

  'banks.get': defineCall('analyst', assessment),
  'banks.download': defineCall('analyst', assessment),
  'banks.link': defineCall('analyst', run),
  'banks.upload': defineCall('analyst', assessment, { file: null }),

  'runs.list': defineCall('analyst', filters),
  'runs.get': defineCall('analyst', run),
  'runs.progress': defineCall('analyst', run),
  'runs.calibration': defineCall('analyst', run),
  'runs.review': defineCall('analyst', run),
  'runs.comparison': defineCall('analyst', run),
  'runs.diagnosis': defineCall('analyst', run),
  'runs.description': defineCall('analyst', run),
  'runs.traces': defineCall('analyst', run, { item: 'a' }),
  'runs.start': defineCall('analyst', window),
  'runs.cancel': defineCall('analyst', run),
  'runs.retry': defineCall('analyst', run),
  'runs.repeat': defineCall('analyst', run),
  'runs.acknowledge': defineCall('admin', run),

  'releases.list': defineCall('analyst', window),
  'releases.preview': defineCall('analyst', run),
  'releases.previewRollBack': defineCall('analyst', [['releaseId']]),
  'releases.create': defineCall('admin', run),
  'releases.rollBack': defineCall('admin', [['releaseId']]),
  'examinees.identify': defineCall('admin', [['examineeId']]),
  'examinees.erase': defineCall('admin', examinee),
  'users.remove': defineCall('admin', [['userId']]),
  'batches.withdraw': defineCall('analyst', [['batchId']]),
  'windows.delete': defineCall('admin', window),
  'tokens.revoke': defineCall('admin', [['tokenId']]),
  'assessments.delete': defineCall('admin', assessment),
  'session.signOut': defineCall('viewer'),
};

/** These need no caller. The input is itself the credential, except for `session.options`. */
export const PUBLIC_CALLS = ['options', 'signIn', 'checkLink', 'createFirstAdmin', 'acceptInvitation'].map(
  (name) => `session.${name}`,
);

const FILES = [
  ...['results.csv', 'results.xlsx'].map((name) => ({ role: 'viewer' as const, name })),
  ...['scores.csv', 'calibration.json', 'report.html'].map((name) => ({ role: 'analyst' as const, name })),
];

/** Routes other than procedures. `:runId` and `:windowId` are replaced from `ResourceIds`. */
export const ROUTES: Record<string, { role: Role; name?: string }[]> = {
  '/metrics': [{ role: 'analyst' }],
  '/openapi.json': [{ role: 'viewer' }],
  '/files/:runId/:name': FILES,
  '/files/windows/:windowId/:name': FILES,
};

/** The probe, CORS preflights, and the portal's own files. */
export const OPEN_ROUTES = /^(OPTIONS \*|(GET|HEAD) (\/health|\/\*|\/assets\/\*))$/;
