import { capitalize, formatCount, getRoleName, type InvitedUser, type UserView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, client } from '../api';
import { formatDateTime } from '../format-time';
import { setQuery, useQueryParameters } from '../query-string';
import { FileInput, Input, Search } from '../ui/fields';
import { encodeFile } from '../ui/files';
import { DialogButton, type FormValues } from '../ui/form';
import { Badge, Card, Heading, Notice } from '../ui/page';
import { PAGED_QUERY_OPTIONS, Pager, usePaging } from '../ui/paging';
import { QueryBoundary } from '../ui/query-boundary';
import { SecretNotice } from '../ui/secret';
import { Table } from '../ui/table';
import { useIdentity } from './identity';
import { describeScope, NewGroupsCheckbox, parsePermissionFields, PermissionFields } from './permission-fields';

type ImportResult = { created: InvitedUser[]; updated: number };

function InvitationNotice({ name, invitationPath }: InvitedUser): ReactNode {
  if (!invitationPath) return <Notice tone="good">{name} can now sign in with their organisation's account.</Notice>;
  return (
    <SecretNotice label="Invitation link" secret={location.origin + invitationPath}>
      Send this link to {name}. It works once, within 7 days, and is not shown again.
    </SecretNotice>
  );
}

/** A leading apostrophe keeps a spreadsheet from evaluating a cell as a formula. */
function formatCsvCell(text: string): string {
  return `"${text.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
}

function ImportNotice({ created, updated }: ImportResult): ReactNode {
  const rows = created.flatMap(({ email, invitationPath }) =>
    invitationPath ? [[email, location.origin + invitationPath]] : [],
  );
  const csv = [['email', 'link'], ...rows].map((cells) => `${cells.map(formatCsvCell).join(',')}\r\n`).join('');
  return (
    <Notice tone="good">
      <strong>
        Added {formatCount(created.length, 'user')}, and changed {updated}.
      </strong>
      {rows.length > 0 && (
        <p>
          <a href={`data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${csv}`)}`} download="invitations.csv">
            Download their invitation links
          </a>{' '}
          now: they are not shown again. Each works once, within 7 days.
        </p>
      )}
    </Notice>
  );
}

function ImportButton({ onImport }: { onImport(result: ImportResult): void }): ReactNode {
  const [file, setFile] = useState<File>();
  return (
    <DialogButton
      label="Load from a file"
      title="Load users from a file"
      submit="Load users"
      action={async (values) => {
        const allowNewGroups = values.text('allowNewGroups') !== '';
        if (file) onImport(await client.users.import.mutate({ file: await encodeFile(file), allowNewGroups }));
      }}
    >
      <p>
        The columns are <code>email</code>, <code>name</code>, <code>role</code> and those that results are reported by,
        such as <code>school</code> and <code>class</code>. Give a viewer a row for each of their groups, or{' '}
        <code>*</code> for the whole organisation. Existing users get the file's role and groups.
      </p>
      <FileInput label="Users file" required onFile={setFile} />
      <NewGroupsCheckbox />
    </DialogButton>
  );
}

function UserActions({ user, onInvite }: { user: UserView; onInvite(user: InvitedUser): void }): ReactNode {
  const { id: userId, name } = user;
  const isCurrentUser = useIdentity().userId === userId;
  return (
    <div className="buttons">
      <DialogButton
        label="Edit"
        triggerVariant="plain"
        title={`Edit ${name}`}
        submit="Save"
        action={async (values) =>
          client.users.update.mutate({ userId, name: values.text('name'), ...parsePermissionFields(values) })
        }
      >
        <Input label="Name" name="name" required maxLength={200} defaultValue={name} />
        <PermissionFields permissions={user} />
        {user.managedByProvider && (
          <Notice tone="warn">
            Your sign-in service sets this role and these groups. Once you change them, it no longer will.
          </Notice>
        )}
      </DialogButton>
      <DialogButton
        label="New link"
        triggerVariant="plain"
        title={`Make a new link for ${name}?`}
        submit="Make link"
        action={() => client.users.invite.mutate({ userId }).then(onInvite)}
      >
        <p>It lets them choose a new password. Any earlier link stops working.</p>
      </DialogButton>
      {!isCurrentUser && (
        <DialogButton
          label="Remove"
          triggerVariant="plain"
          title={`Remove ${name}?`}
          submit="Remove"
          variant="danger"
          action={() => client.users.remove.mutate({ userId })}
        >
          <p>They are signed out at once, and cannot sign in again unless you add them.</p>
        </DialogButton>
      )}
    </div>
  );
}

function describeSignIn({ signedInAt, invitationExpiresAt }: UserView): ReactNode {
  if (signedInAt) return formatDateTime(signedInAt);
  if (!invitationExpiresAt) return 'Never';
  return new Date(invitationExpiresAt) > new Date() ? (
    <Badge tone="busy">Invited</Badge>
  ) : (
    <Badge tone="warn">Link expired</Badge>
  );
}

export function UsersPage(): ReactNode {
  const { search } = useQueryParameters();
  const paging = usePaging(search);
  const users = useQuery(api.users.list.queryOptions({ search, cursor: paging.cursor }, PAGED_QUERY_OPTIONS));
  const [notice, setNotice] = useState<ReactNode>();
  const showInvitation = (user: InvitedUser): void =>
    setNotice(<InvitationNotice key={user.invitationPath} {...user} />);
  async function createUser(values: FormValues): Promise<void> {
    const user = { name: values.text('name'), email: values.text('email'), ...parsePermissionFields(values) };
    showInvitation(await client.users.create.mutate(user));
  }
  return (
    <>
      <Heading title="Users" description="Who can sign in, and whose results they see. A change takes effect at once.">
        <ImportButton onImport={(result) => setNotice(<ImportNotice {...result} />)} />
        <DialogButton
          label="Add a user"
          triggerVariant="primary"
          title="Add a user"
          submit="Add user"
          action={createUser}
        >
          <Input label="Name" name="name" required maxLength={200} />
          <Input label="Email address" name="email" type="email" required />
          <PermissionFields />
        </DialogButton>
      </Heading>
      {notice}
      <Card>
        <Search
          label="Find a user"
          placeholder="Part of a name or an email address"
          text={search}
          onSearch={(text) => setQuery({ search: text })}
        />
        <QueryBoundary queries={[users]}>
          {(page) => (
            <>
              <Table
                label="Users"
                rows={page.entries}
                empty={search ? 'Nobody matches.' : 'There are no users yet. Add one for yourself first.'}
                columns={[
                  {
                    heading: 'User',
                    cell: ({ name, email }) => (
                      <>
                        <b>{name}</b>
                        <br />
                        <small>{email}</small>
                      </>
                    ),
                  },
                  { heading: 'Role', cell: (user) => capitalize(getRoleName(user)) },
                  { heading: 'Sees', kind: 'label', cell: describeScope },
                  { heading: 'Last sign-in', cell: describeSignIn },
                  {
                    heading: 'Actions',
                    kind: 'actions',
                    cell: (user) => <UserActions user={user} onInvite={showInvitation} />,
                  },
                ]}
              />
              <Pager paging={paging} page={page} />
            </>
          )}
        </QueryBoundary>
      </Card>
    </>
  );
}
