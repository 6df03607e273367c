import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';
import { Failure } from './failure';

/** What a form's fields hold, by their names. Text is trimmed. */
export class FormValues {
  constructor(private readonly data: FormData) {}

  text(name: string): string {
    return this.all(name)[0] ?? '';
  }

  /** Untrimmed, for a password. */
  raw(name: string): string {
    return String(this.data.get(name) ?? '');
  }

  all(name: string): string[] {
    return this.data.getAll(name).map((value) => String(value).trim());
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  number(name: string): number | undefined {
    return this.text(name) === '' ? undefined : Number(this.text(name));
  }

  /** Splits a comma-separated field. */
  list(name: string): string[] {
    return this.text(name)
      .split(',')
      .map((entry) => entry.trim())
      .filter(Boolean);
  }

  checked(name: string): boolean {
    return this.data.has(name);
  }
}

/** A mutation whose `mutate` is ignored while it runs. `isPending` alone would miss a call before the next render. */
function useExclusiveMutation<Input = void>(
  action: (input: Input) => Promise<unknown>,
): Omit<UseMutationResult<unknown, Error, Input>, 'mutate'> & { mutate(input: Input): void } {
  const isRunning = useRef(false);
  const mutation = useMutation({ mutationFn: action, onSettled: () => void (isRunning.current = false) });
  function mutate(input: Input): void {
    if (isRunning.current) return;
    isRunning.current = true;
    mutation.mutate(input);
  }
  return { ...mutation, mutate };
}

type ButtonVariant = 'primary' | 'danger' | 'plain';

interface FormProps {
  /** The submit button's label. */
  submit: string;
  variant?: ButtonVariant;
  action(values: FormValues): Promise<unknown>;
  /** Shown after `action` succeeds. */
  successMessage?: string;
  /** Further buttons. */
  extraButtons?: ReactNode;
  children?: ReactNode;
}

/** Ignores a submit while `action` is pending. On failure it shows the error and keeps the input. */
export function Form({
  submit,
  variant = 'primary',
  action,
  successMessage: done,
  extraButtons: beside,
  children,
}: FormProps): ReactNode {
  const { mutate, reset, isPending, isSuccess, error } = useExclusiveMutation(action);
  return (
    <form
      className="form"
      onInput={() => isSuccess && reset()}
      onSubmit={(event) => {
        event.preventDefault();
        mutate(new FormValues(new FormData(event.currentTarget)));
      }}
    >
      {children}
      <Failure error={error} />
      <div className="buttons">
        <button
          className={variant}
          aria-disabled={isPending}
          data-busy={isPending || undefined}
          // The second click of a double click can come after a fast action has ended.
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          {submit}
        </button>
        {beside}
        {done && (
          <span className="done" role="status">
            {isSuccess && done}
          </span>
        )}
      </div>
    </form>
  );
}

function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children(close: () => void): ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}

interface DialogButtonProps extends Omit<FormProps, 'done' | 'beside'> {
  label: string;
  triggerVariant?: ButtonVariant;
  title: string;
}

/** A button that opens a confirmation dialog. */
export function DialogButton({ label, triggerVariant, title, action, ...form }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className={triggerVariant} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {(close) => (
            <Form
              {...form}
              action={(values) => action(values).then(close)}
              extraButtons={
                <button type="button" onClick={close}>
                  Cancel
                </button>
              }
            />
          )}
        </Dialog>
      )}
    </>
  );
}

/** A button that runs `action` without confirmation. */
export function ActionButton({
  action,
  variant,
  children,
}: {
  action(): Promise<unknown>;
  variant?: ButtonVariant;
  children: ReactNode;
}): ReactNode {
  const { mutate, isPending, error } = useExclusiveMutation(action);
  return (
    <>
      <button
        className={variant}
        aria-disabled={isPending}
        data-busy={isPending || undefined}
        onClick={({ detail }) => detail > 1 || mutate()}
      >
        {children}
      </button>
      <Failure error={error} />
    </>
  );
}
