// The native module is loaded on first use, so that workers and commands do not pay for it.

/** Argon2id, with the library's default cost. NFKC lets a password match however a keyboard composes its letters. */
export async function hashPassword(password: string): Promise<string> {
  const { hash } = await import('@node-rs/argon2');
  return hash(password.normalize('NFKC'));
}

/** Without `passwordHash`, returns false after the same work, so that timing does not reveal which users exist. */
export async function verifyPassword(passwordHash: string | null | undefined, password: string): Promise<boolean> {
  if (!passwordHash) return hashPassword(password).then(() => false);
  const { verify } = await import('@node-rs/argon2');
  return verify(passwordHash, password.normalize('NFKC'));
}
