import { type Identity, MIN_PASSWORD_LENGTH, renderMessage } from '@itemwise/schemas';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, client, setIdentity } from '../api';
import { buildHref, useQueryParameters } from '../query-string';
import { Failure } from '../ui/failure';
import { Input } from '../ui/fields';
import { Form, type FormValues } from '../ui/form';
import { LoadingIndicator } from '../ui/query-boundary';

/** The codes that the provider's callback can put in the query string. */
const PROVIDER_FAILURES = [
  { code: 'provider-sign-in-failed' },
  { code: 'provider-email-unverified' },
  { code: 'provider-user-has-no-access' },
] as const;

export function NewPasswordInput({ label = 'Choose a password' }: { label?: string }): ReactNode {
  return (
    <Input
      label={label}
      name="password"
      type="password"
      autoComplete="new-password"
      required
      minLength={MIN_PASSWORD_LENGTH}
      maxLength={200}
      hint={`At least ${MIN_PASSWORD_LENGTH} characters. A few unrelated words make a good one.`}
    />
  );
}

function SignInLayout({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="sign-in">
      <title>{`${title} · Itemwise`}</title>
      <p className="brand">Itemwise</p>
      <section className="card">
        <h1>{title}</h1>
        {children}
      </section>
    </main>
  );
}

function PasswordForm({ email }: { email?: string }): ReactNode {
  const signIn = async (values: FormValues): Promise<void> =>
    setIdentity(await client.session.signIn.mutate({ email: values.text('email'), password: values.raw('password') }));
  return (
    <Form submit="Sign in" action={signIn}>
      <Input
        label="Email address"
        name="email"
        type="email"
        autoComplete="username"
        required
        defaultValue={email}
        autoFocus={!email}
      />
      <Input
        label="Password"
        name="password"
        type="password"
        autoComplete="current-password"
        required
        autoFocus={Boolean(email)}
        hint="If you have forgotten it, an admin can send you a link to choose another."
      />
    </Form>
  );
}

function TokenForm(): ReactNode {
  const signIn = async (values: FormValues): Promise<void> =>
    setIdentity(await client.session.signIn.mutate({ token: values.text('token') }));
  return (
    <Form submit="Sign in" action={signIn}>
      <Input label="Token" name="token" type="password" required autoFocus />
    </Form>
  );
}

/** @param previous Whose session ended. The provider then opens in a new tab, so that this page keeps its state. */
function SignInMethods({ previous }: { previous?: Identity }): ReactNode {
  const { data: options, isPending } = useQuery(api.session.options.queryOptions());
  const [chosenMethod, setMethod] = useState<'password' | 'token' | undefined>(previous?.tokenId ? 'token' : undefined);
  if (isPending) return <LoadingIndicator />;
  const method = chosenMethod ?? (options?.provider ? undefined : 'password');
  const returnTo = previous ? '/signed-in' : location.pathname + location.search;
  return (
    <>
      {options?.provider && (
        <a
          className={method ? 'button' : 'button primary'}
          href={buildHref('/auth/start', { returnTo })}
          target={previous && '_blank'}
        >
          Sign in with your organisation's account
        </a>
      )}
      {method === 'password' && <PasswordForm email={previous?.email} />}
      {method === 'token' && <TokenForm />}
      <div className="buttons alternatives">
        {(['password', 'token'] as const)
          .filter((other) => other !== method)
          .map((other) => (
            <button key={other} className="plain" onClick={() => setMethod(other)}>
              Use a {other} instead
            </button>
          ))}
      </div>
    </>
  );
}

export function SignInPage(): ReactNode {
  const { failure } = useQueryParameters();
  const reason = PROVIDER_FAILURES.find(({ code }) => code === failure);
  return (
    <SignInLayout title="Sign in">
      <Failure error={reason && new Error(renderMessage(reason).message)} />
      <SignInMethods />
    </SignInLayout>
  );
}

/** Covers the page after its session ends. It is modal, so that it is above any dialog that the page has open. */
export function SignInAgain({ previous }: { previous: Identity }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="cover" aria-label="Sign in" closedby="none">
      <SignInLayout title="Sign in">
        <p className="quiet">Your session has ended. Sign in again to carry on: what you have typed is kept.</p>
        <SignInMethods previous={previous} />
      </SignInLayout>
    </dialog>
  );
}

/** The page of an invitation or of the first admin's link. `code` is in the URL's fragment, which reaches no server log. */
export function LinkPage({ code }: { code: string }): ReactNode {
  const { mutate, data: invited, error } = useMutation({ mutationFn: () => client.session.checkLink.mutate({ code }) });
  useEffect(() => mutate(), [mutate]);
  const leavePage = (): void => navigate('/', { replace: true });
  async function createAccount(values: FormValues): Promise<void> {
    const credential = { code, password: values.raw('password') };
    setIdentity(
      await (invited
        ? client.session.acceptInvitation.mutate(credential)
        : client.session.createFirstAdmin.mutate({
            ...credential,
            name: values.text('name'),
            email: values.text('email'),
          })),
    );
    leavePage();
  }
  if (invited === undefined) {
    return (
      <SignInLayout title="Sign in">
        <Failure error={error} />
        {error ? <button onClick={leavePage}>Go to sign-in</button> : <LoadingIndicator />}
      </SignInLayout>
    );
  }
  return (
    <SignInLayout title={invited ? `Welcome, ${invited.name}` : "Create the first admin's account"}>
      <Form submit={invited ? 'Save and sign in' : 'Create account'} action={createAccount}>
        {!invited && <Input label="Your name" name="name" autoComplete="name" required maxLength={200} autoFocus />}
        <Input
          label="Email address"
          name="email"
          type="email"
          autoComplete="username"
          required
          readOnly={Boolean(invited)}
          defaultValue={invited?.email}
        />
        <NewPasswordInput />
      </Form>
    </SignInLayout>
  );
}
