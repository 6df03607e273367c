import {
  emailSchema,
  InputError,
  nameSchema,
  parseInput,
  type Role,
  ROLES,
  scopePathTextSchema,
} from '@itemwise/schemas';
import type { ServiceSettings } from '@itemwise/service';
import { type Command, Option } from 'commander';
import { addJobOptions } from '../job';
import {
  addCalibrationOptions,
  addColumnOptions,
  addInputOptions,
  addDifOptions,
  addEstimatorOption,
  createIntegerParser,
} from '../options';
import { addReportingOptions } from '../reporting-options';
import { addDiagnosisOptions } from './diagnosis-options';
import type { RunFlags } from './run';

interface ProcessFlags {
  port?: number;
  host?: string;
  threads?: number;
}

interface TokenFlags {
  role: Role;
  scope?: string[];
  summaryOnly?: boolean;
  allowNewGroups?: boolean;
  name?: string;
  organisation?: string;
  server?: string;
}

/** Flags override environment variables. */
async function readServiceSettings({ port, host, threads }: ProcessFlags = {}): Promise<ServiceSettings> {
  const { readSettings } = await import('@itemwise/service');
  const flagValues = Object.entries({ ITEMWISE_PORT: port, ITEMWISE_HOST: host, ITEMWISE_THREADS: threads });
  const overrides = flagValues.filter(([, value]) => value !== undefined).map(([name, value]) => [name, String(value)]);
  return readSettings({ ...process.env, ...Object.fromEntries(overrides) });
}

function addProcessOptions(command: Command, port: string): Command {
  return command
    .option('--port <n>', port, createIntegerParser(0))
    .option('--host <address>', 'the address to listen on; 127.0.0.1 unless stated')
    .option('--threads <n>', 'how many tasks of each queue to do at once', createIntegerParser(1));
}

async function createToken({
  role,
  scope,
  summaryOnly,
  allowNewGroups,
  name = role,
  organisation,
  server,
}: TokenFlags): Promise<string> {
  const permissions = {
    role,
    scope: scope?.map((text) => parseInput(scopePathTextSchema, text, '--scope')),
    summaryOnly,
    allowNewGroups,
  };
  const request = {
    ...permissions,
    name: parseInput(nameSchema, name, '--name'),
    organisation: parseInput(nameSchema.optional(), organisation, '--organisation'),
  };
  if (server === undefined)
    return (await import('@itemwise/service')).issueTokenWithSettings(await readServiceSettings(), request);
  const { connectToService, translateServiceErrors } = await import('./service-client');
  const { api } = connectToService(server);
  return translateServiceErrors(server, async () => {
    const caller = await api.session.me.query();
    if (caller.organisation !== (request.organisation ?? caller.organisation)) {
      throw new InputError({
        code: 'server-token-organisation-differs',
        parameters: { organisation: caller.organisation },
      });
    }
    return (await api.tokens.create.mutate({ ...permissions, name: request.name })).secret;
  });
}

export function addServiceCommands(program: Command): void {
  const run = program
    .command('run')
    .description('calibrate, review, score, diagnose and report')
    .argument('<responses>', 'a CSV or xlsx file, wide or long')
    .option('--server <url>', 'a running service, reached with ITEMWISE_TOKEN; this process unless stated');
  addDiagnosisOptions(addEstimatorOption(addCalibrationOptions(addColumnOptions(addInputOptions(run)))));
  addJobOptions(addReportingOptions(addDifOptions(run)))
    .option('--title <text>', "the reports' title; the file's name unless stated")
    .option('--examinee-reports', 'also write a printable page for each examinee')
    .option('--person-fit', 'also write person-fit.csv')
    // The other commands need this for report.html, which `run` always writes.
    .addOption(new Option('--report').hideHelp())
    .action(async (path: string, flags: RunFlags) => (await import('./run')).runAnalysisCommand(path, flags));

  addProcessOptions(program.command('serve'), 'the port to listen on; 3000 unless stated')
    .description('start the API, the portal and a worker')
    .option('--no-worker', 'leave the work to other processes')
    .action(async (flags: ProcessFlags & { worker: boolean }) => {
      const { runService } = await import('@itemwise/service');
      const { startApi } = await import('@itemwise/api');
      const { startWorker } = await import('@itemwise/worker');
      await runService(await readServiceSettings(flags), {
        startApi,
        startWorker: flags.worker ? startWorker : undefined,
      });
    });

  addProcessOptions(program.command('worker'), 'serve /health and /metrics on this port')
    .description('start one member of a fleet; it needs DATABASE_URL')
    .action(async (flags: ProcessFlags) => {
      const { runService } = await import('@itemwise/service');
      const { startProbes, startWorker } = await import('@itemwise/worker');
      await runService(await readServiceSettings(flags), {
        startWorker,
        startProbes: flags.port === undefined ? undefined : startProbes,
      });
    });

  program
    .command('token')
    .description('manage access to the service')
    .command('create')
    .description('print a new token')
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).makeOptionMandatory())
    .option(
      '--scope <path...>',
      'the groups that a viewer sees, such as "school=Alder Park;class=4B"; all unless stated',
    )
    .option('--allow-new-groups', 'accept a scope whose groups have no results yet')
    .option('--summary-only', 'give a viewer the figures of groups, and no individual results')
    .option('--name <name>', 'who or what it is for, as the audit log will show it')
    .option('--organisation <name>', 'whose it is; a new name makes a new organisation')
    .option('--server <url>', "ask a running service, with an admin's ITEMWISE_TOKEN")
    .action(async (flags: TokenFlags) => console.log(await createToken(flags)));

  program
    .command('admin')
    .description("manage the service's admins")
    .command('restore')
    .description('make a user an admin, and print a link at which they choose a password')
    .argument('<email>', "the user's email address; a new one makes a new user")
    .option('--organisation <name>', "a new user's organisation")
    .action(async (email: string, { organisation }: { organisation?: string }) => {
      const { issueAdminInvitation } = await import('@itemwise/service');
      console.log(
        await issueAdminInvitation(
          await readServiceSettings(),
          parseInput(emailSchema, email, 'email'),
          parseInput(nameSchema.optional(), organisation, '--organisation'),
        ),
      );
    });
}
