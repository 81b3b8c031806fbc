const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** A POST as a command for a POSIX shell. It reads the app's key from PUSHMESH_KEY. */
export function curl(origin: string, path: string, body: object, { keyless = false } = {}): string {
  const parts = [
    `curl ${quoted(`${origin}/api/v1${path}`)}`,
    ...(keyless ? [] : ['-H "Authorization: Bearer $PUSHMESH_KEY"']),
    `-H 'Content-Type: application/json'`,
    `-d ${quoted(JSON.stringify(body, null, keyless ? 0 : 2))}`,
  ];
  return parts.join(' \\\n  ');
}
