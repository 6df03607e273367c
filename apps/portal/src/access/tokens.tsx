import { capitalize, getRoleName, type TokenView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, client } from '../api';
import { formatDateTime } from '../format-time';
import { Input } from '../ui/fields';
import { DialogButton } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Badge, Card, Heading, Notice } from '../ui/page';
import { SecretNotice } from '../ui/secret';
import { Table } from '../ui/table';
import { useIdentity } from './identity';
import { describeScope, parsePermissionFields, PermissionFields } from './permission-fields';

function RevokeButton({ token }: { token: TokenView }): ReactNode {
  const isCurrentToken = useIdentity().tokenId === token.id;
  return (
    <DialogButton
      label="Revoke"
      triggerVariant="plain"
      title={`Revoke the token of ${token.name}?`}
      submit="Revoke"
      variant="danger"
      action={() => client.tokens.revoke.mutate({ tokenId: token.id })}
    >
      <p>Whoever uses it is signed out at once, and it can never be used again.</p>
      {isCurrentToken && <Notice tone="warn">This is your own token. You will need another to sign in.</Notice>}
    </DialogButton>
  );
}

export function TokensPage(): ReactNode {
  const tokens = useQuery(api.tokens.list.queryOptions());
  const { tokenId } = useIdentity();
  const [createdToken, setCreatedToken] = useState<{ name: string; secret: string }>();
  return (
    <>
      <Heading
        title="Tokens"
        description="Programs call the API with a token. Give each person an account under Users instead."
      >
        <DialogButton
          label="New token"
          triggerVariant="primary"
          title="New token"
          submit="Create token"
          action={async (values) =>
            client.tokens.create
              .mutate({ name: values.text('name'), ...parsePermissionFields(values) })
              .then(setCreatedToken)
          }
        >
          <Input
            label="Name"
            name="name"
            required
            maxLength={200}
            hint="What it is for. The audit log shows this name."
          />
          <PermissionFields />
        </DialogButton>
      </Heading>
      {createdToken && (
        <SecretNotice key={createdToken.secret} label="New token" secret={createdToken.secret}>
          Copy the token for {createdToken.name} now. It is not shown again.
        </SecretNotice>
      )}
      <Card>
        <QueryBoundary queries={[tokens]}>
          {(rows) => (
            <Table
              label="Tokens"
              rows={rows}
              empty="There are no tokens yet."
              columns={[
                {
                  heading: 'Name',
                  cell: ({ id, name }) => (
                    <>
                      {name} {id === tokenId && <Badge tone="busy">You</Badge>}
                    </>
                  ),
                },
                { heading: 'Role', cell: (token) => capitalize(getRoleName(token)) },
                { heading: 'Sees', kind: 'label', cell: describeScope },
                { heading: 'Created', cell: ({ createdAt }) => formatDateTime(createdAt) },
                {
                  heading: 'Actions',
                  kind: 'actions',
                  cell: (token) =>
                    token.revokedAt ? (
                      <Badge tone="idle">Revoked {formatDateTime(token.revokedAt)}</Badge>
                    ) : (
                      <RevokeButton token={token} />
                    ),
                },
              ]}
            />
          )}
        </QueryBoundary>
      </Card>
    </>
  );
}
