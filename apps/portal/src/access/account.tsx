import { capitalize, getRoleName } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { client } from '../api';
import { Input } from '../ui/fields';
import { Form } from '../ui/form';
import { Card, DescriptionList, Heading } from '../ui/page';
import { useIdentity } from './identity';
import { NewPasswordInput } from './sign-in';

export function AccountPage(): ReactNode {
  const identity = useIdentity();
  const { name, email, organisation, scope, hasPassword } = identity;
  return (
    <>
      <Heading title="Your account" />
      <Card>
        <DescriptionList
          entries={[
            ['Name', name],
            email !== undefined && ['Email address', email],
            ['Organisation', organisation],
            ['Role', capitalize(getRoleName(identity))],
            ['You see', scope?.map((path) => Object.values(path).join(' · ')).join(', ') ?? 'The whole organisation'],
          ]}
        />
      </Card>
      {hasPassword && (
        <Card title="Change your password" description="This signs you out everywhere else.">
          <Form
            submit="Change password"
            successMessage="Changed."
            action={(values) =>
              client.session.changePassword.mutate({
                currentPassword: values.raw('currentPassword'),
                password: values.raw('password'),
              })
            }
          >
            <Input
              label="Current password"
              name="currentPassword"
              type="password"
              autoComplete="current-password"
              required
            />
            <NewPasswordInput label="New password" />
          </Form>
        </Card>
      )}
    </>
  );
}
